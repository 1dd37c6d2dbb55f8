// Gives each of the latest keys an index of its own, for an array that the caller keeps. Unlike a
// hash of the key, it never lets one key displace another before its turn. The caller locks.
#pragma once

#include "base/handle_map.h"

typedef struct RecentKeys {
  HandleMap indices; // each plus 1
  uint64_t *keys;    // by index
  uint64_t added;
} RecentKeys;

// The initial value of a variable at file scope. `count` is a power of two.
#define RECENT_KEYS(count)                                                                         \
  { {.slots = (HandleSlot[2 * (count)]){{0}}, .capacity = 2 * (count)}, (uint64_t[count]){0}, 0 }

// The index that `key` has, or else that of the oldest key, which is then forgotten.
size_t recent_keys_add(RecentKeys *recent, uint64_t key);
bool recent_keys_find(const RecentKeys *recent, uint64_t key, size_t *index);
void recent_keys_remove(RecentKeys *recent, uint64_t key);
