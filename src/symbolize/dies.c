#include "symbolize/dies.h"

#include "names/cxx_name.h"
#include "names/pattern.h"

enum { MOST_ORIGIN_STEPS = 8, DEEPEST_SCOPE = 32 };

const char *die_name(Dwarf_Die *die) {
  const char *name = dwarf_diename(die);
  return name ? name : "";
}

bool die_refer(Dwarf_Die *die, unsigned attribute, Dwarf_Die *referred) {
  Dwarf_Attribute value;
  Dwarf_Die found;
  if (!dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), &found)) return false;
  *referred = found;
  return true;
}

bool die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number) {
  Dwarf_Attribute value;
  return dwarf_formudata(dwarf_attr(die, attribute, &value), number) == 0;
}

bool die_is_class(Dwarf_Die *die) {
  int tag = dwarf_tag(die);
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

// Entries are stored in order, so the way down leads through the last child not after `die`.
// dwarf_getscopes_die would visit the whole unit instead.
bool die_parent(Dwarf_Die *die, Dwarf_Die *parent) {
  Dwarf_Off wanted = dwarf_dieoffset(die);
  Dwarf_Die scope;
  if (!dwarf_diecu(die, &scope, NULL, NULL)) return false;
  for (;;) {
    Dwarf_Die holder = {0};
    FOR_EACH_CHILD(child, &scope) {
      if (dwarf_dieoffset(&child) > wanted) break;
      holder = child;
    }
    if (!holder.addr) return false;
    if (dwarf_dieoffset(&holder) == wanted) break;
    scope = holder;
  }
  *parent = scope;
  return true;
}

Dwarf_Die die_origin(Dwarf_Die *die) {
  Dwarf_Die origin = *die;
  for (int step = 0; step < MOST_ORIGIN_STEPS; step++)
    if (!die_refer(&origin, DW_AT_abstract_origin, &origin) &&
        !die_refer(&origin, DW_AT_specification, &origin))
      break;
  return origin;
}

static bool is_closure_type(Dwarf_Die *die) {
  if (!die_is_class(die) || (*die_name(die) && *die_name(die) != '<')) return false;
  FOR_EACH_CHILD(child, die) {
    if (starts_with(die_name(&child), "operator()")) return true;
  }
  return false;
}

// Adds nothing for units, blocks and unnamed namespaces.
static void add_scoped_name(Text *name, Dwarf_Die *die, unsigned depth) {
  int tag = dwarf_tag(die);
  if (tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit) return;
  Dwarf_Die origin = die_origin(die), parent;
  if (depth < DEEPEST_SCOPE && die_parent(&origin, &parent))
    add_scoped_name(name, &parent, depth + 1);
  const char *own = is_closure_type(&origin) ? "{lambda}" : die_name(die);
  if (*own) text_add(name, "%s%s", name->length ? "::" : "", own);
}

void die_add_qualified_name(Text *name, Dwarf_Die *die) {
  Text scoped = {0};
  add_scoped_name(&scoped, die, 0);
  cxx_add_tidy(name, text_string(&scoped));
  text_free(&scoped);
}

bool dies_search_scope(Dwarf_Die *scope, DieVisitor *visit, void *context) {
  FOR_EACH_CHILD(child, scope) {
    if (dwarf_tag(&child) == DW_TAG_namespace ? dies_search_scope(&child, visit, context)
                                              : visit(&child, context))
      return true;
  }
  return false;
}

static Dwarf_Die with_entries(Dwarf_Die *unit) {
  uint8_t type;
  Dwarf_Die split = {0};
  bool is_skeleton = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                     type == DW_UT_skeleton;
  return is_skeleton && split.addr ? split : *unit;
}

static bool next_unit(Dwarf *dwarf, Dwarf_CU **position, Dwarf_Die *unit) {
  return dwarf_get_units(dwarf, *position, position, NULL, NULL, unit, NULL) == 0;
}

bool dies_search_units(Dwarf *dwarf, DieVisitor *visit, void *context) {
  Dwarf_Die unit;
  for (Dwarf_CU *position = NULL; next_unit(dwarf, &position, &unit);) {
    Dwarf_Die entries = with_entries(&unit);
    if (dies_search_scope(&entries, visit, context)) return true;
  }
  return false;
}

// The linker moves the functions that it discards to address 0.
static bool covers(Dwarf_Die *die, uint64_t address) {
  Dwarf_Addr base, start, end;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
    if (start && start <= address && address < end) return true;
  return false;
}

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit) {
  if (dwarf_addrdie(dwarf, address, unit) && covers(unit, address)) return true;
  for (Dwarf_CU *position = NULL; next_unit(dwarf, &position, unit);) // clang writes no index
    if (covers(unit, address)) return true;
  return false;
}

bool dies_search_near(Dwarf *dwarf, const uint64_t *addresses, size_t count, DieVisitor *visit,
                      void *context) {
  Dwarf_Die unit, searched = {0};
  for (size_t i = 0; i < count; i++) {
    if (!find_unit(dwarf, addresses[i], &unit) || unit.addr == searched.addr) continue;
    searched = unit;
    Dwarf_Die entries = with_entries(&unit);
    if (dies_search_scope(&entries, visit, context)) return true;
  }
  return false;
}

// GCC nests the code of lambdas and local classes inside other functions' entries.
static bool find_function(Dwarf_Die *scope, uint64_t address, bool nested, Dwarf_Die *function) {
  FOR_EACH_CHILD(child, scope) {
    int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram && covers(&child, address)) {
      *function = child;
      return true;
    }
    if ((nested || tag == DW_TAG_namespace) && find_function(&child, address, nested, function))
      return true;
  }
  return false;
}

static void add_inlined_calls(Dwarf_Die *scope, uint64_t address, CallChain *chain) {
  FOR_EACH_CHILD(child, scope) {
    int tag = dwarf_tag(&child);
    if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
        !covers(&child, address))
      continue;
    if (tag == DW_TAG_inlined_subroutine) {
      if (chain->count == MOST_INLINED_CALLS) return;
      chain->calls[chain->count++] = child;
    }
    add_inlined_calls(&child, address, chain);
    return;
  }
}

bool dies_calls_at(Dwarf *dwarf, uint64_t address, CallChain *chain) {
  chain->count = 0;
  if (!dwarf || !find_unit(dwarf, address, &chain->unit)) return false;
  chain->split_unit = with_entries(&chain->unit);
  if (find_function(&chain->split_unit, address, false, chain->calls) ||
      find_function(&chain->split_unit, address, true, chain->calls)) {
    chain->count = 1;
    add_inlined_calls(chain->calls, address, chain);
  }
  return true;
}
