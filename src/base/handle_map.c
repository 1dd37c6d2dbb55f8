#include "base/handle_map.h"

#include "base/numbers.h"

static HandleSlot *probe(const HandleMap *map, uint64_t key, uint64_t *found) {
  for (size_t at = hash_mix(0, key);; at++) {
    HandleSlot *slot = &map->slots[at & (map->capacity - 1)];
    *found = slot->key;
    if (*found == key || !*found) return slot;
  }
}

uint64_t handle_map_get(const HandleMap *map, uint64_t key) {
  uint64_t found;
  HandleSlot *slot = probe(map, key, &found);
  return found ? slot->value : 0;
}

bool handle_map_put(HandleMap *map, uint64_t key, uint64_t value) {
  if (!key) return false;
  for (;;) {
    uint64_t found;
    HandleSlot *slot = probe(map, key, &found);
    if (!found) {
      if (map->used >= map->capacity / 2) return false;
      if (!atomic_compare_exchange_strong(&slot->key, &found, key)) continue;
      map->used++;
    }
    if (slot->value != value) slot->value = value;
    return true;
  }
}
