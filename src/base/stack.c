#include "base/stack.h"

#include "base/numbers.h"
#include "base/shared_lock.h"
#include "base/unwinder.h"

#include <stdatomic.h>
#include <string.h>

enum { ARENA_WORDS = 1 << 20, INDEX_SLOTS = 1 << 16, MOST_PROBES = 64, RECENT_STACKS = 4 };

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

// A stack that this thread had lately. Checking that its addresses are still in their places is
// quicker than a walk, since no load depends on the one before.
typedef struct RecentStack {
  const uintptr_t *slot;
  StackId id;
  uint16_t places[MOST_FRAMES];
} RecentStack;

static THREAD_LOCAL RecentStack recent[RECENT_STACKS];
static THREAD_LOCAL unsigned next_recent;

READS_FOREIGN_FRAMES static bool is_current(const RecentStack *stack, const uintptr_t *slot) {
  if (stack->slot != slot) return false;
  const uintptr_t *addresses = &arena[stack->id + 2];
  for (size_t i = 0, count = arena[stack->id + 1]; i < count; i++)
    if (slot[stack->places[i]] != addresses[i]) return false;
  return true;
}

static StackId walk(uintptr_t first, const uintptr_t *slot) {
  Frames frames;
  unwind_quickly(first, slot, &frames);
  StackId id = intern(frames.addresses, frames.count);
  if (!id || !frames.has_places || frames.places[frames.count - 1] > UINT16_MAX) return id;
  RecentStack *stack = &recent[next_recent++ % RECENT_STACKS];
  stack->slot = slot;
  stack->id = id;
  for (size_t i = 0; i < frames.count; i++) stack->places[i] = (uint16_t)frames.places[i];
  return id;
}

__attribute__((noinline)) StackId stack_capture(void) {
  const uintptr_t *slot = NULL;
#ifdef __x86_64__ // elsewhere a return address has no fixed place in its frame
  slot = (const uintptr_t *)__builtin_frame_address(0) + 1;
#endif
  for (size_t i = 0; slot && i < RECENT_STACKS; i++)
    if (is_current(&recent[i], slot)) return recent[i].id;
  return walk((uintptr_t)__builtin_return_address(0), slot);
}

StackId stack_capture_interrupted(uintptr_t pc) {
  Frames frames;
  unwind_interrupted(pc, &frames);
  return intern(frames.addresses, frames.count);
}

const uintptr_t *stack_frames(StackId stack, size_t *count) {
  *count = arena[stack + 1];
  return &arena[stack + 2];
}

bool stack_table_full(void) { return full; }
