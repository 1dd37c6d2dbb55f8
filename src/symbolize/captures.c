#include "symbolize/captures.h"

#include "names/pattern.h"

#include <stdlib.h>

static bool nth_member(Dwarf_Die *holder, unsigned number, Dwarf_Die *member) {
  FOR_EACH_CHILD(child, holder) {
    if (dwarf_tag(&child) != DW_TAG_member || --number) continue;
    *member = child;
    return true;
  }
  return false;
}

// A __host__ __device__ lambda also exists on the host. The wrapper's constructor is a template
// on its closure type.
static bool find_closure(Dwarf *dwarf, Dwarf_Die *wrapper, Dwarf_Die *closure) {
  FOR_EACH_CHILD(function, wrapper) {
    if (dwarf_tag(&function) != DW_TAG_subprogram) continue;
    FOR_EACH_CHILD(parameter, &function) {
      if (dwarf_tag(&parameter) == DW_TAG_template_type_parameter &&
          strcmp(die_name(&parameter), "Lambda") == 0)
        return type_of(dwarf, &parameter, closure);
    }
  }
  return false;
}

static bool same_type(Dwarf_Die *a, Dwarf_Die *b) {
  Text name_a = {0}, name_b = {0};
  type_add_name_of(&name_a, a);
  type_add_name_of(&name_b, b);
  bool same = strcmp(text_string(&name_a), text_string(&name_b)) == 0;
  text_free(&name_a);
  text_free(&name_b);
  return same;
}

// Two compilers chose the captures, so the host's names count only if all their types agree.
static bool same_captures(Dwarf_Die *wrapper, Dwarf_Die *closure) {
  for (unsigned number = 1;; number++) {
    Dwarf_Die field, captured;
    bool has_field = nth_member(wrapper, number, &field) && matches(die_name(&field), "f#*");
    if (has_field != nth_member(closure, number, &captured)) return false;
    if (!has_field) return true;
    if (!same_type(&field, &captured)) return false;
  }
}

static const char *name_in_closure(Dwarf *dwarf, Dwarf_Die *wrapper, unsigned number) {
  Dwarf_Die closure, captured;
  if (!find_closure(dwarf, wrapper, &closure) || !same_captures(wrapper, &closure) ||
      !nth_member(&closure, number, &captured))
    return NULL;
  const char *name = die_name(&captured);
  return starts_with(name, "__") ? name + 2 : name; // GCC's prefix
}

static bool is_const(Dwarf_Die *member) {
  Dwarf_Die type = *member;
  while (die_refer(&type, DW_AT_type, &type) && dwarf_tag(&type) == DW_TAG_typedef) continue;
  return dwarf_tag(&type) == DW_TAG_const_type;
}

// nvcc captures `this` as a `C *const`, and the wrapper's tag names the function around the lambda:
// __nv_dl_tag<void (C::*)(), &C::f, 1>.
static bool is_this(Dwarf *dwarf, Dwarf_Die *wrapper, Dwarf_Die *member) {
  Dwarf_Die pointer, pointee;
  if (!is_const(member) || !type_of(dwarf, member, &pointer) ||
      dwarf_tag(&pointer) != DW_TAG_pointer_type || !type_of(dwarf, &pointer, &pointee))
    return false;
  Text member_of = {0};
  text_add(&member_of, "%s::*)", die_name(&pointee));
  const char *found = member_of.bytes ? strstr(die_name(wrapper), member_of.bytes) : NULL;
  text_free(&member_of);
  return found && (found[-1] == '(' || found[-1] == ':');
}

Capture capture_of(Dwarf *dwarf, Dwarf_Die *holder, Dwarf_Die *member) {
  static const char *const wrappers[] = {"__nv_dl_wrapper_t<*", "__nv_hdl_wrapper_t<*", NULL};
  if (!matches_any(die_name(holder), wrappers) || !matches(die_name(member), "f#*"))
    return (Capture){0};
  Capture capture = {.number = (unsigned)strtoul(die_name(member) + 1, NULL, 10)};
  capture.name = name_in_closure(dwarf, holder, capture.number);
  if (!capture.name && is_this(dwarf, holder, member)) capture.name = "this";
  return capture;
}
