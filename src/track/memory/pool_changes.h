// The buffers that pools have made and freed, in that order, before they enter the map.
#pragma once

#include "track/memory/suballocations.h"

enum { MOST_POOL_CHANGES = 4096, MOST_PADDING = (1 << 26) - 1 };

typedef struct PoolChange {
  uint64_t start;
  union {
    uint64_t size;
    size_t making; // of a free that is transient: the index of the change that made its buffer
  };
  uint64_t generation;
  StackId stack;
  uint32_t padding : 26; // of a buffer whose exact size is known
  bool is_rounded : 1;
  bool is_uncertain : 1;
  bool is_transient : 1;
  unsigned kind : 3; // a SuballocationKind; SUBALLOCATION_NONE for a free
} PoolChange;

// Fills in the buffer that a change makes.
void pool_change_describe(const PoolChange *change, Suballocation *buffer);
// Marks the two changes of each buffer that is made, freed and wholly replaced among them. Such a
// buffer leaves no trace in the map.
void pool_changes_mark_transient(PoolChange *changes, size_t count);
