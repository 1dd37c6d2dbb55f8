// Linear probing. A removed key stays in its slot with the value 0, so that readers go on past it,
// until a new key takes the slot or no key lies beyond it.
#include "base/handle_map.h"

#include "base/numbers.h"

#include <pthread.h>

enum { MOST_PROBES = 256 };

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

static HandleSlot *slot_at(const HandleMap *map, size_t index) {
  return &map->slots[index & (map->capacity - 1)];
}

static HandleSlot *find(const HandleMap *map, uint64_t key) {
  size_t first = hash_mix(0, key);
  for (size_t probe = 0; probe < MOST_PROBES; probe++) {
    HandleSlot *slot = slot_at(map, first + probe);
    uint64_t found = slot->key;
    if (!found) break;
    if (found == key) return slot;
  }
  return NULL;
}

uint64_t handle_map_get(const HandleMap *map, uint64_t key) {
  const HandleSlot *slot = find(map, key);
  if (!slot) return 0;
  uint64_t value = slot->value;
  return slot->key == key ? value : 0; // another key may have taken the slot meanwhile
}

static HandleSlot *find_free(const HandleMap *map, uint64_t key) {
  size_t first = hash_mix(0, key);
  for (size_t probe = 0; probe < MOST_PROBES; probe++)
    if (!slot_at(map, first + probe)->value) return slot_at(map, first + probe);
  return NULL;
}

static void count_change_locked(HandleMap *map) {
  atomic_store_explicit(&map->changes, map->changes + 1, memory_order_release);
}

static void remove_locked(HandleMap *map, HandleSlot *slot) {
  slot->value = 0;
  map->used--;
  size_t index = (size_t)(slot - map->slots);
  if (slot_at(map, index + 1)->key) return;
  for (; slot_at(map, index)->key && !slot_at(map, index)->value; index--)
    slot_at(map, index)->key = 0;
}

static bool store_locked(HandleMap *map, uint64_t key, uint64_t value) {
  HandleSlot *slot = find(map, key);
  bool is_new = !slot || !slot->value;
  if (is_new && map->used >= map->capacity / 2) return false;
  if (!slot) slot = find_free(map, key);
  if (!slot) return false;
  slot->key = key;
  slot->value = value;
  map->used += is_new;
  if (!is_new) count_change_locked(map);
  return true;
}

void handle_map_replace(HandleMap *map, uint64_t key, uint64_t value, uint64_t new_value) {
  if (!value) return;
  pthread_mutex_lock(&writing);
  HandleSlot *slot = find(map, key);
  if (slot && slot->value == value) {
    if (new_value)
      slot->value = new_value;
    else
      remove_locked(map, slot);
    count_change_locked(map);
  }
  pthread_mutex_unlock(&writing);
}

void handle_map_remove(HandleMap *map, uint64_t key, uint64_t value) {
  handle_map_replace(map, key, value, 0);
}

bool handle_map_put(HandleMap *map, uint64_t key, uint64_t value) {
  if (!key) return false;
  uint64_t known = handle_map_get(map, key);
  if (known == value) return true;
  if (!value) {
    handle_map_remove(map, key, known);
    return true;
  }
  pthread_mutex_lock(&writing);
  bool stored = store_locked(map, key, value);
  pthread_mutex_unlock(&writing);
  return stored;
}

void handle_maps_reset_after_fork(void) { pthread_mutex_init(&writing, NULL); }
