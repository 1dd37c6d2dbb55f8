// Spells a type. C wraps a declarator such as "(*)[4]" around the name, from the outside in.
#include "names/cxx_name.h"
#include "symbolize/types.h"

#include <inttypes.h>

enum { DEEPEST_TYPE = 32 };

// A typedef in a class, like vector<T>::pointer, says less than the type behind it.
static bool is_member_typedef(Dwarf_Die *type) {
  Dwarf_Die parent;
  return dwarf_tag(type) == DW_TAG_typedef && die_parent(type, &parent) && die_is_class(&parent);
}

// Finds the type of `die` behind qualifiers and member typedefs. False for void.
static bool named_type_of(Dwarf_Die *die, Dwarf_Die *type, bool *is_const) {
  *type = *die;
  for (int step = 0; step < DEEPEST_TYPE && die_refer(type, DW_AT_type, type); step++) {
    int tag = dwarf_tag(type);
    *is_const |= tag == DW_TAG_const_type;
    if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type && tag != DW_TAG_restrict_type &&
        !is_member_typedef(type))
      return true;
  }
  return false;
}

static void add_type_of(Text *name, Dwarf_Die *die, const char *declarator, unsigned depth);

static void add_suffixes(Text *declarator, Dwarf_Die *type, unsigned depth) {
  if (dwarf_tag(type) == DW_TAG_array_type) {
    FOR_EACH_CHILD(subrange, type)
    text_add(declarator, "[%.0" PRIu64 "]", type_dimension(&subrange));
    return;
  }
  const char *separator = "";
  text_add(declarator, "(");
  FOR_EACH_CHILD(parameter, type) {
    text_add(declarator, "%s", separator);
    if (dwarf_tag(&parameter) == DW_TAG_formal_parameter)
      add_type_of(declarator, &parameter, "", depth + 1);
    else
      text_add(declarator, "...");
    separator = ", ";
  }
  text_add(declarator, ")");
}

static void add_type_of(Text *name, Dwarf_Die *die, const char *declarator, unsigned depth) {
  Dwarf_Die type;
  bool is_const = false, is_void = depth > DEEPEST_TYPE || !named_type_of(die, &type, &is_const);
  is_const = is_const && *declarator;
  int tag = is_void ? 0 : dwarf_tag(&type);
  Text wrapped = {0};
  if (!is_void && type_is_pointer_or_reference(&type)) {
    const char *sign = tag == DW_TAG_pointer_type ? "*" : tag == DW_TAG_reference_type ? "&" : "&&";
    text_add(&wrapped, "%s%s%s", sign, is_const ? " const" : "", declarator);
    add_type_of(name, &type, text_string(&wrapped), depth + 1);
  } else if (tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) {
    text_add(&wrapped, *declarator == '*' || *declarator == '&' ? " (%s)" : "%s", declarator);
    add_suffixes(&wrapped, &type, depth);
    add_type_of(name, &type, text_string(&wrapped), depth + 1);
  } else {
    if (!is_void && *die_name(&type)) die_add_qualified_name(&wrapped, &type);
    const char *base = is_void ? "void" : wrapped.length ? wrapped.bytes : "{unnamed type}";
    text_add(name, "%s%s%s", is_const ? "const " : "", base, declarator);
  }
  text_free(&wrapped);
}

void type_add_name_of(Text *name, Dwarf_Die *die) {
  Text full = {0};
  add_type_of(&full, die, "", 0);
  cxx_add_type(name, text_string(&full));
  text_free(&full);
}
