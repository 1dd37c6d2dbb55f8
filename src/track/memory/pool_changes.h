// The buffers that pools have made and freed, in that order, before they enter the map.
#pragma once

#include "track/memory/suballocations.h"

enum { MOST_POOL_CHANGES = 4096 };

typedef struct PoolChange {
  uint64_t start, size; // a size of 0 changes nothing
  uint64_t generation;
  StackId stack;
  uint32_t padding : 27; // of a buffer whose exact size is known
  bool is_rounded : 1;
  bool is_uncertain : 1;
  unsigned kind : 3; // a SuballocationKind; SUBALLOCATION_NONE for a free
} PoolChange;

enum { MOST_PADDING = (1 << 27) - 1 };

// Fills in the buffer that a change makes.
void pool_change_describe(const PoolChange *change, Suballocation *buffer);
// Cancels each buffer that is made, freed and wholly replaced among the changes, since it leaves
// no trace in the map. It is written where `next_death` says.
void pool_changes_cancel(PoolChange *changes, size_t count, Suballocation *(*next_death)(void));
