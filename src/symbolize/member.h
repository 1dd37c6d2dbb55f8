// Follows offsets through DWARF's types, and spells the way.
#pragma once

#include "names/names.h"
#include "symbolize/roots.h"

// `offsets` are those of a MemberQuery. False when the types do not explain them, as behind a void*.
bool member_find(Dwarf *dwarf, const Root *root, const int64_t *offsets, size_t count,
                 Member *member);
