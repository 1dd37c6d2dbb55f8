#include "track/memory/pool_changes.h"

#include "base/numbers.h"

enum { MOST_SLOTS = 1024 };

// What the changes ahead do at one address, as their indices. 0 is none, as nothing precedes it.
typedef struct ChangesAhead {
  uint16_t largest_buffer, next_free;
} ChangesAhead;

// Each member is set by itself, since GCC builds a whole struct on the stack and stalls copying it.
void pool_change_describe(const PoolChange *change, Suballocation *buffer) {
  buffer->start = change->start;
  buffer->size = change->size - change->padding;
  buffer->padding = change->padding;
  buffer->born = change->generation;
  buffer->died = 0;
  buffer->made = change->stack;
  buffer->freed = 0;
  buffer->kind = change->kind;
  buffer->is_uncertain = change->is_uncertain;
  buffer->is_rounded = change->is_rounded;
  buffer->is_watched = false;
}

// Addresses share slots.
static PoolChange *change_at(PoolChange *changes, uint16_t index, uint64_t start) {
  return index && changes[index].start == start ? &changes[index] : NULL;
}

void pool_changes_mark_transient(PoolChange *changes, size_t count) {
  ChangesAhead slots[MOST_SLOTS];
  size_t slot_count = min_u64(count, MOST_SLOTS);
  memset(slots, 0, slot_count * sizeof *slots);
  for (size_t i = count; i-- > 0;) {
    PoolChange *change = &changes[i];
    ChangesAhead *ahead = &slots[(change->start * GOLDEN_RATIO >> 32) * slot_count >> 32];
    if (!change->kind) {
      ahead->next_free = change->size == 1 ? (uint16_t)i : 0; // a wider one frees others too
      continue;
    }
    const PoolChange *largest = change_at(changes, ahead->largest_buffer, change->start);
    PoolChange *freeing = change_at(changes, ahead->next_free, change->start);
    ahead->next_free = 0;
    if (!largest || largest->size < change->size) {
      ahead->largest_buffer = (uint16_t)i;
    } else if (freeing) {
      change->is_transient = freeing->is_transient = true;
      freeing->making = i;
    }
  }
}
