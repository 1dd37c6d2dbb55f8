#include "symbolize/roots.h"

#include "names/cxx_name.h"
#include "names/pattern.h"
#include "symbolize/demangle.h"
#include "symbolize/launch_stub.h"
#include "symbolize/types.h"

// Does not look past a parameter pack, whose elements have no names of their own.
static bool nth_parameter(Dwarf_Die *function, unsigned index, Dwarf_Die *parameter) {
  FOR_EACH_CHILD(child, function) {
    if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack) break;
    if (dwarf_tag(&child) != DW_TAG_formal_parameter || index--) continue;
    *parameter = child;
    return true;
  }
  return false;
}

typedef struct NameSearch {
  Text wanted; // a qualified name with no template arguments
  unsigned parameter;
  const char *parameter_name;
  Dwarf_Die found;
} NameSearch;

static bool has_wanted_name(Dwarf_Die *die, const NameSearch *search) {
  const char *wanted = text_string(&search->wanted);
  if (!starts_with(die_name(die), cxx_last_part(wanted))) return false;
  Text qualified = {0}, bare = {0};
  die_add_qualified_name(&qualified, die);
  cxx_add_bare_name(&bare, text_string(&qualified));
  bool same = strcmp(text_string(&bare), wanted) == 0;
  text_free(&qualified);
  text_free(&bare);
  return same;
}

// Ends the search when overloads disagree on the name.
static bool note_parameter_name(Dwarf_Die *die, void *context) {
  NameSearch *search = context;
  Dwarf_Die parameter;
  if (dwarf_tag(die) != DW_TAG_subprogram || !strchr(die_name(die), '<') ||
      !has_wanted_name(die, search) || !nth_parameter(die, search->parameter, &parameter) ||
      !*die_name(&parameter))
    return false;
  if (search->parameter_name) return strcmp(search->parameter_name, die_name(&parameter)) != 0;
  search->parameter_name = die_name(&parameter);
  return false;
}

// nvcc renames the parameters of a kernel's host function, unless that is a template.
static const char *source_name(Dwarf_Die *stub, const char *kernel, unsigned index) {
  NameSearch search = {.parameter = index};
  Text demangled = {0};
  add_demangled(&demangled, kernel);
  cxx_add_bare_name(&search.wanted, text_string(&demangled));
  Dwarf_Die unit;
  bool known = matches(demangled.bytes, "void *") && dwarf_diecu(stub, &unit, NULL, NULL) &&
               !dies_search_scope(&unit, note_parameter_name, &search);
  text_free(&demangled);
  text_free(&search.wanted);
  return known && !matches(search.parameter_name, "__cuda_*") ? search.parameter_name : NULL;
}

static bool is_reference_parameter(const char *mangled, unsigned index) {
  Text demangled = {0}, type = {0};
  add_demangled(&demangled, mangled);
  cxx_add_parameter_type(&type, text_string(&demangled), index);
  bool is_reference = matches(type.bytes, "*&") || matches(type.bytes, "* (&) [*]");
  text_free(&demangled);
  text_free(&type);
  return is_reference;
}

// The stub takes a class by reference where the kernel takes it by value, and a pointer where the
// kernel takes a reference.
bool root_of_parameter(Module *module, const char *kernel, unsigned index, const uint64_t *frames,
                       size_t frame_count, Root *root) {
  Dwarf *dwarf = module_dwarf(module);
  Dwarf_Die stub, type;
  if (!launch_stub_find(dwarf, kernel, frames, frame_count, &stub) ||
      !nth_parameter(&stub, index, &root->holder) || !type_of(dwarf, &root->holder, &type))
    return false;
  if (type_is_reference(&type)) root->holder = type;
  const char *mangled = starts_with(kernel, "_Z") ? kernel : die_name(&stub) + strlen(STUB_PREFIX);
  root->is_reference = is_reference_parameter(mangled, index);
  root->parameter_name = source_name(&stub, kernel, index);
  return true;
}

static bool is_wanted_variable(Dwarf_Die *die, void *context) {
  NameSearch *search = context;
  if (dwarf_tag(die) != DW_TAG_variable || !dwarf_hasattr(die, DW_AT_location) ||
      !has_wanted_name(die, search))
    return false;
  search->found = *die;
  return true;
}

// The host's stand-in for a __managed__ variable is a pointer to it, in a section of its own.
static bool is_managed(Module *module, Dwarf_Die *variable) {
  Dwarf_Attribute location;
  Dwarf_Op *steps;
  size_t count;
  return dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &steps, &count) == 0 &&
         count == 1 && steps->atom == DW_OP_addr &&
         strcmp(module_section_name(module, steps->number), "__nv_managed_data__") == 0;
}

bool root_of_variable(Module *module, const char *variable, const uint64_t *frames,
                      size_t frame_count, Root *root) {
  Dwarf *dwarf = module_dwarf(module);
  NameSearch search = {0};
  // This keeps template arguments, so that one instance is never taken for another.
  add_demangled(&search.wanted, variable);
  bool found = dies_search_near(dwarf, frames, frame_count, is_wanted_variable, &search) ||
               dies_search_units(dwarf, is_wanted_variable, &search);
  text_free(&search.wanted);
  root->holder = search.found;
  return found &&
         (!is_managed(module, &search.found) || type_of(dwarf, &search.found, &root->holder));
}
