// Moving around in DWARF's tree of entries.
#pragma once

#include "base/text.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#define FOR_EACH_CHILD(child, parent)                                                              \
  for (Dwarf_Die child, *child##_left = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;      \
       child##_left; child##_left = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

// Never NULL.
const char *die_name(Dwarf_Die *die);
// `referred` may be `die`, and is left alone when the attribute is missing.
bool die_refer(Dwarf_Die *die, unsigned attribute, Dwarf_Die *referred);
bool die_number(Dwarf_Die *die, unsigned attribute, Dwarf_Word *number);
bool die_is_class(Dwarf_Die *die);
bool die_parent(Dwarf_Die *die, Dwarf_Die *parent);
// The declaration or abstract instance that a definition or an inlined call stands for.
Dwarf_Die die_origin(Dwarf_Die *die);
// "ns::Grid<float>::step"
void die_add_qualified_name(Text *name, Dwarf_Die *die);

// Returns true to end a search.
typedef bool DieVisitor(Dwarf_Die *die, void *context);
// Visits what a scope and the namespaces in it declare. All say whether the search was ended.
bool dies_search_scope(Dwarf_Die *scope, DieVisitor *visit, void *context);
bool dies_search_units(Dwarf *dwarf, DieVisitor *visit, void *context);
// Only the units that cover one of `addresses`, in their order.
bool dies_search_near(Dwarf *dwarf, const uint64_t *addresses, size_t count, DieVisitor *visit,
                      void *context);

enum { MOST_INLINED_CALLS = 128 };

// The function at an address, then the calls inlined there, outermost first.
typedef struct CallChain {
  Dwarf_Die unit;       // has the line table
  Dwarf_Die split_unit; // has the entries; differs from `unit` with -gsplit-dwarf
  Dwarf_Die calls[MOST_INLINED_CALLS];
  size_t count;
} CallChain;

// False when no unit covers `address`. `dwarf` may be NULL.
bool dies_calls_at(Dwarf *dwarf, uint64_t address, CallChain *chain);
