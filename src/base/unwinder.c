// The compiler's unwinder takes microseconds. Each step that it makes is remembered as "this
// return address, at this stack address, has its caller's so many words above", and later walks
// replay the steps. libunwind is as quick, but holds descriptors that the program may close.
#include "base/unwinder.h"

#include "base/numbers.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <unwind.h>

#define READS_FOREIGN_FRAMES __attribute__((no_sanitize("address", "thread")))

enum { STEP_SLOTS = 1 << 16, DISTANCE_BITS = 24, DISTANCE_MASK = (1 << DISTANCE_BITS) - 1 };

// A hash in the high bits, and in the low ones the distance; 0 ends the stack.
static _Atomic uint64_t steps[STEP_SLOTS];

typedef struct Walk {
  uintptr_t *frames;
  size_t count, most;
  uintptr_t first;      // frames before this address are skipped
  const uintptr_t *top; // where the last return address lay; NULL when not learning
} Walk;

static uint64_t step_key(uintptr_t address, const uintptr_t *slot) {
  return hash_mix(address * 31, (uintptr_t)slot);
}

static bool step_matches(uint64_t step, uint64_t key) { return !((step ^ key) >> DISTANCE_BITS); }

// A key has two places, so that two steps of one stack seldom keep evicting each other.
static void learn(uintptr_t address, const uintptr_t *slot, uint64_t distance) {
  uint64_t key = step_key(address, slot);
  size_t at = key % STEP_SLOTS;
  if (!step_matches(steps[at], key)) steps[at ^ 1] = steps[at];
  steps[at] = (key & ~(uint64_t)DISTANCE_MASK) | distance;
}

READS_FOREIGN_FRAMES static void learn_step(Walk *walk, struct _Unwind_Context *context) {
  const uintptr_t *slot = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
  bool plain = slot > walk->top && slot - walk->top <= DISTANCE_MASK &&
               *slot == _Unwind_GetIP(context); // not so in a signal frame
  learn(walk->frames[walk->count - 1], walk->top, plain ? (uint64_t)(slot - walk->top) : 0);
  walk->top = plain ? slot : NULL;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
  Walk *walk = data;
  uintptr_t address = _Unwind_GetIP(context);
  if (!walk->count && address != walk->first) return _URC_NO_REASON;
  if (!address) return _URC_END_OF_STACK;
  if (walk->count && walk->top) learn_step(walk, context);
  walk->frames[walk->count++] = address;
  return walk->count < walk->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

READS_FOREIGN_FRAMES static size_t replay(const uintptr_t *slot, uintptr_t *frames, size_t most) {
  for (size_t count = 0;;) {
    frames[count++] = *slot;
    if (count == most) return count;
    uint64_t key = step_key(*slot, slot);
    uint64_t step = atomic_load_explicit(&steps[key % STEP_SLOTS], memory_order_relaxed);
    if (!step_matches(step, key))
      step = atomic_load_explicit(&steps[(key % STEP_SLOTS) ^ 1], memory_order_relaxed);
    if (!step_matches(step, key)) return 0;
    if (!(step & DISTANCE_MASK)) return count;
    slot += step & DISTANCE_MASK;
  }
}

__attribute__((noinline)) size_t unwind_quickly(uintptr_t *frames, size_t most) {
  Walk walk = {frames, 0, most, (uintptr_t)__builtin_return_address(0), NULL};
#ifdef __x86_64__ // elsewhere a return address has no fixed place in its frame
  walk.top = (const uintptr_t *)__builtin_frame_address(0) + 1;
#endif
  size_t replayed = walk.top ? replay(walk.top, frames, most) : 0;
  if (replayed) return replayed;
  _Unwind_Backtrace(add_frame, &walk);
  if (walk.top && walk.count && walk.count < most) learn(frames[walk.count - 1], walk.top, 0);
  return walk.count;
}

size_t unwind_interrupted(uintptr_t pc, uintptr_t *frames, size_t most) {
  Walk walk = {frames, 0, most, pc, NULL};
  _Unwind_Backtrace(add_frame, &walk);
  frames[0] = pc + 1;
  return walk.count ? walk.count : 1;
}
