#include "base/stack.h"

#include "base/numbers.h"
#include "base/unwinder.h"

#include <stdatomic.h>
#include <string.h>

enum { ARENA_WORDS = 1 << 20, INDEX_SLOTS = 1 << 16, MOST_PROBES = 64 };

// Each stack is its hash, its length and its frames. Untouched pages cost nothing.
static uintptr_t arena[ARENA_WORDS];
static atomic_size_t arena_used = 2;
static _Atomic StackId index_slots[INDEX_SLOTS];
static atomic_bool full;

static StackId store(uint64_t hash, const uintptr_t *frames, size_t count) {
  if (full) return 0;
  size_t at = atomic_fetch_add(&arena_used, count + 2);
  if (at + count + 2 > ARENA_WORDS) return 0;
  arena[at] = hash;
  arena[at + 1] = count;
  memcpy(&arena[at + 2], frames, count * sizeof *frames);
  return (StackId)at;
}

static StackId intern(const uintptr_t *frames, size_t count) {
  uint64_t hash = count;
  for (size_t i = 0; i < count; i++) hash = hash_mix(hash, frames[i]);
  StackId stored = 0;
  for (size_t probe = 0; probe < MOST_PROBES; probe++) {
    _Atomic StackId *slot = &index_slots[(hash + probe) % INDEX_SLOTS];
    StackId there = *slot;
    if (!there) {
      if (!stored && !(stored = store(hash, frames, count))) break;
      if (atomic_compare_exchange_strong(slot, &there, stored)) return stored;
    }
    if (arena[there] == hash) return there;
  }
  full = true;
  return 0;
}

StackId stack_capture(void) {
  uintptr_t frames[MOST_FRAMES];
  return intern(frames, unwind_quickly(frames, MOST_FRAMES));
}

StackId stack_capture_interrupted(uintptr_t pc) {
  uintptr_t frames[MOST_FRAMES];
  return intern(frames, unwind_interrupted(pc, frames, MOST_FRAMES));
}

const uintptr_t *stack_frames(StackId stack, size_t *count) {
  *count = arena[stack + 1];
  return &arena[stack + 2];
}

bool stack_table_full(void) { return full; }
