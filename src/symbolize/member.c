#include "symbolize/member.h"

#include "names/cxx_name.h"
#include "names/pattern.h"
#include "symbolize/captures.h"

#include <inttypes.h>

enum { DEEPEST_NESTING = 64 };

// Small enough to copy, so that a wrong turn in a union can be taken back.
typedef struct Position {
  size_t path_length;
  const char *joiner;  // what goes before the next member's name
  Dwarf_Die holder;    // the member, array or pointer whose DW_AT_type is the type here
  Dwarf_Die enclosing; // the innermost class
  Capture capture;     // when the last named part is a capture
  const char *name;
  bool in_lambda, is_this, is_vtable, is_reference;
  unsigned depth;
} Position;

typedef struct Walk {
  Dwarf *dwarf;
  Text path;
  Position at;
  bool wants_pointer;
} Walk;

static bool descend(Walk *walk, uint64_t offset);

static void go_back(Walk *walk, const Position *earlier) {
  walk->at = *earlier;
  walk->path.length = earlier->path_length;
  if (walk->path.bytes) walk->path.bytes[walk->path.length] = '\0';
}

static Position remember(Walk *walk) {
  walk->at.path_length = walk->path.length;
  return walk->at;
}

static void add_index(Walk *walk, int64_t index) {
  text_add(&walk->path, "[%" PRId64 "]", index);
  walk->at.joiner = ".";
}

// Base classes and anonymous members add nothing to the path.
static void enter_member(Walk *walk, Dwarf_Die *enclosing, Dwarf_Die *member) {
  Position *at = &walk->at;
  const char *name = die_name(member);
  Capture capture = capture_of(walk->dwarf, enclosing, member);
  at->holder = *member;
  at->enclosing = *enclosing;
  at->is_this = matches(capture.name, "this");
  at->is_vtable = starts_with(name, "_vptr") && dwarf_hasattr(member, DW_AT_artificial);
  if (!*name) return;
  if (at->is_vtable) name = "vptr";
  if (capture.number) {
    text_add(&walk->path, "%scapture %u", at->joiner, capture.number);
    if (capture.name) text_add(&walk->path, " (%s)", capture.name);
    at->in_lambda = true;
  } else {
    text_add(&walk->path, "%s%s", at->joiner, name);
  }
  at->joiner = ".";
  // For a library's insides, like vector's _M_start, the user's member says more.
  if ((matches(name, "_^*") || starts_with(name, "__")) && (at->name || at->capture.number)) return;
  at->capture = capture;
  at->name = capture.number ? capture.name : name;
}

// Static members, bit fields and virtual bases have no fixed byte offset.
static bool offset_of(Dwarf_Die *enclosing, Dwarf_Die *member, Dwarf_Word *offset) {
  int tag = dwarf_tag(member);
  *offset = 0;
  if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
      dwarf_hasattr(member, DW_AT_declaration) || dwarf_hasattr(member, DW_AT_bit_size))
    return false;
  return die_number(member, DW_AT_data_member_location, offset) ||
         dwarf_tag(enclosing) == DW_TAG_union_type;
}

static bool descend_class(Walk *walk, Dwarf_Die *type, uint64_t offset) {
  Position start = remember(walk);
  FOR_EACH_CHILD(member, type) {
    Dwarf_Word member_offset;
    Dwarf_Die member_type;
    if (!offset_of(type, &member, &member_offset) || offset < member_offset ||
        !type_of(walk->dwarf, &member, &member_type))
      continue;
    uint64_t size = type_size(walk->dwarf, &member_type);
    if (size && offset - member_offset >= size) continue;
    enter_member(walk, type, &member);
    if (descend(walk, offset - member_offset)) return true;
    go_back(walk, &start);
  }
  return false;
}

static bool descend_array(Walk *walk, Dwarf_Die *type, uint64_t offset) {
  Dwarf_Die element;
  if (!type_of(walk->dwarf, type, &element)) return false;
  uint64_t stride = type_size(walk->dwarf, &element);
  size_t rank = 0;
  FOR_EACH_CHILD(subrange, type) stride *= rank++ ? type_dimension(&subrange) : 1;
  rank = 0;
  FOR_EACH_CHILD(subrange, type) {
    uint64_t dimension = type_dimension(&subrange);
    if (rank++ && dimension) stride /= dimension;
    if (!stride || (dimension && offset / stride >= dimension)) return false;
    add_index(walk, (int64_t)(offset / stride));
    offset %= stride;
  }
  walk->at.holder = *type;
  return descend(walk, offset);
}

// Moves to the scalar at `offset` in the current value.
static bool descend(Walk *walk, uint64_t offset) {
  Dwarf_Die type;
  if (walk->at.depth++ > DEEPEST_NESTING || !type_of(walk->dwarf, &walk->at.holder, &type))
    return false;
  if (die_is_class(&type)) return descend_class(walk, &type, offset);
  if (dwarf_tag(&type) == DW_TAG_array_type) return descend_array(walk, &type, offset);
  return offset == 0 && (!walk->wants_pointer || type_is_pointer_or_reference(&type));
}

// Among a union's members, a pointer is the one meant.
static bool descend_to_value(Walk *walk, int64_t offset) {
  if (offset < 0) return false;
  walk->at.depth = 0;
  Position start = remember(walk);
  walk->wants_pointer = true;
  if (descend(walk, (uint64_t)offset)) return true;
  go_back(walk, &start);
  walk->wants_pointer = false;
  return descend(walk, (uint64_t)offset);
}

static bool ends_in_flexible_array(Dwarf *dwarf, Dwarf_Die *type) {
  Dwarf_Die last = {0}, last_type;
  if (!die_is_class(type)) return false;
  FOR_EACH_CHILD(member, type) {
    if (dwarf_tag(&member) == DW_TAG_member) last = member;
  }
  return last.addr && type_of(dwarf, &last, &last_type) &&
         dwarf_tag(&last_type) == DW_TAG_array_type && type_size(dwarf, &last_type) == 0;
}

// Moves through the current pointer to the value `offset` bytes from its target.
static bool follow(Walk *walk, int64_t offset, uint64_t *element_size) {
  Position *at = &walk->at;
  Dwarf_Die pointer, target;
  if (at->is_vtable || !type_of(walk->dwarf, &at->holder, &pointer) ||
      !type_is_pointer_or_reference(&pointer) || !type_of(walk->dwarf, &pointer, &target))
    return false;
  int64_t size = (int64_t)type_size(walk->dwarf, &target);
  if (size <= 0) return false;
  bool is_reference = at->is_reference || type_is_reference(&pointer);
  bool is_single = is_reference || at->is_this || ends_in_flexible_array(walk->dwarf, &target);
  int64_t index = is_single ? 0 : offset / size - (offset % size < 0);
  int64_t inside = is_single ? offset : offset % size + (offset % size < 0 ? size : 0);
  bool is_link = target.addr == at->enclosing.addr && index == 0;
  if (!is_reference && walk->path.length && (is_single || is_link))
    at->joiner = "->";
  else if (!is_reference)
    add_index(walk, index);
  at->holder = pointer;
  at->is_this = at->is_reference = false;
  *element_size = (uint64_t)size;
  return descend_to_value(walk, inside);
}

static MemberKind kind_here(Walk *walk) {
  Dwarf_Die type, target;
  if (walk->at.is_vtable) return MEMBER_VTABLE_POINTER;
  if (!type_of(walk->dwarf, &walk->at.holder, &type) || !type_is_pointer_or_reference(&type))
    return MEMBER_OTHER;
  if (walk->at.is_this) return MEMBER_CAPTURED_THIS;
  if (type_of(walk->dwarf, &type, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type)
    return MEMBER_FUNCTION_POINTER;
  return walk->at.is_reference || type_is_reference(&type) ? MEMBER_REFERENCE : MEMBER_POINTER;
}

static void describe(Walk *walk, Member *member) {
  Position *at = &walk->at;
  member->kind = kind_here(walk);
  member->in_lambda = at->in_lambda;
  if (at->name)
    text_add(&member->name, "%s", at->name);
  else if (at->capture.number)
    text_add(&member->name, "capture %u", at->capture.number);
  if (at->is_vtable) {
    text_add(&member->type, "vtable pointer of ");
    cxx_add_type(&member->type, die_name(&at->enclosing));
    return;
  }
  type_add_name_of(&member->type, &at->holder);
  char *star = at->is_reference && member->type.bytes ? strrchr(member->type.bytes, '*') : NULL;
  if (star) *star = '&';
}

bool member_find(Dwarf *dwarf, const Root *root, const int64_t *offsets, size_t count,
                 Member *member) {
  Walk walk = {dwarf,
               .at = {.joiner = "", .holder = root->holder, .is_reference = root->is_reference}};
  bool found = count > 0 && descend_to_value(&walk, offsets[0]);
  for (size_t i = 1; found && i < count; i++)
    found = follow(&walk, offsets[i], &member->element_size);
  member->path = walk.path;
  if (found) describe(&walk, member);
  if (found && root->parameter_name) text_add(&member->parameter_name, "%s", root->parameter_name);
  return found;
}
