// A map from a driver handle to a word, which is read without a lock.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct HandleSlot {
  _Atomic uint64_t key, value;
} HandleSlot;

typedef struct HandleMap {
  HandleSlot *slots;
  size_t capacity;          // a power of two
  atomic_size_t used;       // keys that have a value
  _Atomic uint64_t changes; // times that a key has lost its value
} HandleMap;

// 0 when absent.
uint64_t handle_map_get(const HandleMap *map, uint64_t key);
// The value 0 removes the key. False when the key is 0, or new to a map that is half full.
bool handle_map_put(HandleMap *map, uint64_t key, uint64_t value);
// These two do nothing unless the key still has this `value`.
void handle_map_replace(HandleMap *map, uint64_t key, uint64_t value, uint64_t new_value);
void handle_map_remove(HandleMap *map, uint64_t key, uint64_t value);
void handle_maps_reset_after_fork(void);

static inline void *handle_map_pointer(const HandleMap *map, const void *handle) {
  return (void *)(uintptr_t)handle_map_get(map, (uintptr_t)handle);
}
