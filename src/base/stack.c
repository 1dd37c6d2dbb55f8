#include "base/stack.h"

#include "base/cpython.h"
#include "base/growing_map.h"
#include "base/inlining.h"
#include "base/numbers.h"
#include "base/shared_lock.h"
#include "base/unwinder.h"

#include <stdatomic.h>
#include <string.h>

enum { ARENA_WORDS = 1 << 20, INDEX_SLOTS = 1 << 16, MOST_PROBES = 64 };
enum { GUESS_BUCKETS = 1 << 10, GUESS_WAYS = 8 };
enum { LAYOUT_WORDS = 1 << 20, MOST_LAYOUTS_OF_A_STACK = 8 };

typedef uint32_t LayoutId; // 0 is none

typedef struct __attribute__((may_alias)) Record {
  uint64_t hash;
  uint32_t count;
  _Atomic LayoutId layouts; // the latest
  uintptr_t addresses[];
} Record;

// Where a stack's return addresses lay. Frames that align or grow give one stack several layouts.
typedef struct __attribute__((may_alias)) Layout {
  uint64_t python_key;
  StackId stack;
  LayoutId earlier;
  uint32_t count;
  struct {
    uint32_t place, low_half; // in words above the first; of the address there
  } frames[];
} Layout;

// A StackId is a record's index here. Untouched pages cost nothing.
static uintptr_t arena[ARENA_WORDS];
static atomic_size_t arena_used = sizeof(Record) / sizeof *arena;
static _Atomic StackId index_slots[INDEX_SLOTS];
static atomic_bool full;

static uint64_t layout_arena[LAYOUT_WORDS];
static atomic_size_t layout_arena_used = 1;

// Programs loop, so the stacks that came before tell which comes next. Checking a guess is far
// quicker than a walk, since no load depends on the one before. Each is a tag above a LayoutId.
// One history can go on in several ways, so a bucket keeps the latest few.
static _Alignas(64) _Atomic uint64_t guesses[GUESS_BUCKETS][GUESS_WAYS];
static THREAD_LOCAL uint64_t history; // of this thread's last four stacks

// A StackId from FIRST_PAIR on stands for a native stack and the Python stack that led to it.
enum { FIRST_PAIR = ARENA_WORDS, MOST_PAIRS = STACK_IDS - FIRST_PAIR };
static struct Pair {
  StackId native;
  _Atomic LayoutId layouts;
  const PythonStack *python;
} pairs[MOST_PAIRS];
static atomic_uint pair_count;
static GrowingMap pair_ids;

static Record *record_of(StackId id) { return (Record *)&arena[id]; }
static Layout *layout_of(LayoutId id) { return (Layout *)&layout_arena[id]; }

static StackId store(uint64_t hash, const Frames *frames) {
  if (full) return 0;
  size_t words = sizeof(Record) / sizeof *arena + frames->count;
  size_t at = atomic_fetch_add(&arena_used, words);
  if (at + words > ARENA_WORDS) return 0;
  Record *record = record_of((StackId)at);
  record->hash = hash;
  record->count = (uint32_t)frames->count;
  memcpy(record->addresses, frames->addresses, frames->count * sizeof(uintptr_t));
  return (StackId)at;
}

static StackId intern(const Frames *frames) {
  uint64_t hash = frames->count;
  for (size_t i = 0; i < frames->count; i++) hash = hash_mix(hash, frames->addresses[i]);
  StackId stored = 0;
  for (size_t probe = 0; probe < MOST_PROBES; probe++) {
    _Atomic StackId *slot = &index_slots[(hash + probe) % INDEX_SLOTS];
    StackId there = *slot;
    if (!there) {
      if (!stored && !(stored = store(hash, frames))) break;
      if (atomic_compare_exchange_strong(slot, &there, stored)) return stored;
    }
    if (record_of(there)->hash == hash) return there;
  }
  full = true;
  return 0;
}

static OUT_OF_LINE StackId intern_pair(StackId native, const PythonStack *python) {
  uint64_t key = hash_mix((uintptr_t)python, native);
  StackId id = (StackId)growing_map_get(&pair_ids, key);
  if (id) return id;
  unsigned index = pair_count < MOST_PAIRS ? pair_count++ : MOST_PAIRS;
  if (index >= MOST_PAIRS) return native;
  pairs[index] = (struct Pair){.native = native, .python = python};
  growing_map_put(&pair_ids, key, FIRST_PAIR + index);
  return FIRST_PAIR + index;
}

// Tensors have no native stack, and are the most frequent callers.
static StackId pair_with_python(StackId native) {
  PythonStack *python = python_stack_capture();
  if (!python) return native;
  if (native) return intern_pair(native, python);
  if (UNLIKELY(!python->id_alone)) python->id_alone = intern_pair(0, python);
  return python->id_alone;
}

StackId stack_with_python(StackId native) {
  return cpython_is_readable() ? pair_with_python(native) : native;
}

static _Atomic LayoutId *layouts_of(StackId stack) {
  return stack < FIRST_PAIR ? &record_of(stack)->layouts : &pairs[stack - FIRST_PAIR].layouts;
}

static bool has_places(const Layout *layout, const Frames *frames) {
  for (size_t i = 0; i < frames->count; i++)
    if (layout->frames[i].place != frames->places[i]) return false;
  return true;
}

static LayoutId add_layout(StackId stack, const Frames *frames, uint64_t python_key) {
  size_t words = sizeof(Layout) / sizeof *layout_arena + frames->count;
  size_t at = atomic_fetch_add(&layout_arena_used, words);
  if (at + words > LAYOUT_WORDS) return 0;
  Layout *layout = layout_of((LayoutId)at);
  *layout = (Layout){python_key, stack, *layouts_of(stack), (uint32_t)frames->count};
  for (size_t i = 0; i < frames->count; i++) {
    layout->frames[i].place = (uint32_t)frames->places[i];
    layout->frames[i].low_half = (uint32_t)frames->addresses[i];
  }
  *layouts_of(stack) = (LayoutId)at; // if another thread's is lost, it is made again
  return (LayoutId)at;
}

static LayoutId intern_layout(StackId stack, const Frames *frames, uint64_t python_key) {
  size_t count = 0;
  if (!frames->has_places) return 0;
  for (LayoutId id = *layouts_of(stack); id; id = layout_of(id)->earlier, count++)
    if (layout_of(id)->python_key == python_key && has_places(layout_of(id), frames)) return id;
  return count < MOST_LAYOUTS_OF_A_STACK ? add_layout(stack, frames, python_key) : 0;
}

// The tag holds `slot`, so every place that is read has been part of this stack before.
READS_FOREIGN_FRAMES static bool is_on_stack(const Layout *layout, const uintptr_t *slot) {
  size_t count = layout->count;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++)
    if (UNLIKELY((uint32_t)slot[layout->frames[i].place] != layout->frames[i].low_half))
      return false;
  return true;
}

// Threads that run the same code have the same history, so each has its own buckets.
static _Atomic uint64_t *next_guesses(void) {
  return guesses[hash_mix((uintptr_t)&history, history) % GUESS_BUCKETS];
}

static StackId try_guesses(uint32_t tag, const uintptr_t *slot, uint64_t python_key) {
  _Atomic uint64_t *bucket = next_guesses();
  for (size_t way = 0; way < GUESS_WAYS; way++) {
    uint64_t guess = bucket[way];
    const Layout *layout = layout_of((LayoutId)guess);
    if (LIKELY(guess >> 32 == tag && layout->python_key == python_key && is_on_stack(layout, slot)))
      return layout->stack;
  }
  return 0;
}

static void add_guess(uint32_t tag, LayoutId id) {
  _Atomic uint64_t *bucket = next_guesses();
  for (size_t way = GUESS_WAYS - 1; way; way--)
    atomic_store_explicit(&bucket[way], bucket[way - 1], memory_order_release);
  bucket[0] = (uint64_t)tag << 32 | id;
}

static OUT_OF_LINE StackId walk(uintptr_t first, const uintptr_t *slot, uint32_t tag,
                                uint64_t python_key) {
  Frames frames;
  unwind_quickly(first, slot, &frames);
  StackId native = intern(&frames);
  StackId id = python_key ? pair_with_python(native) : native;
  // Another thread that starts a backward pass changes the stack of autograd's.
  bool is_same = !python_key || python_key == python_stack_key();
  LayoutId layout = native && is_same ? intern_layout(id, &frames, python_key) : 0;
  if (layout) add_guess(tag, layout);
  return id;
}

// A guess names Python's stack too, which then needs no look-up of its own.
// It is inlined so that the stack starts at the caller of the public function.
static inline __attribute__((always_inline)) StackId capture(uint64_t python_key) {
  const uintptr_t *slot = NULL;
#ifdef __x86_64__ // elsewhere a return address has no fixed place in its frame
  slot = (const uintptr_t *)__builtin_frame_address(0) + 1;
#endif
  uint32_t tag = hash_mix(python_key, (uintptr_t)slot) >> 32;
  StackId id = slot ? try_guesses(tag, slot, python_key) : 0;
  if (UNLIKELY(!id)) id = walk((uintptr_t)__builtin_return_address(0), slot, tag, python_key);
  history = history << 16 | (uint16_t)id;
  if (python_key) __builtin_prefetch(next_guesses());
  return id;
}

HOT_PATH OUT_OF_LINE StackId stack_capture(void) { return capture(python_stack_key()); }

OUT_OF_LINE StackId stack_capture_native(void) { return capture(0); }

void stack_prefetch_next(void) {
  const char *layout = (const char *)layout_of((LayoutId)*next_guesses());
  for (size_t at = 0; at < sizeof(Layout) + MOST_FRAMES * sizeof *layout_arena;
       at += CACHE_LINE_BYTES)
    __builtin_prefetch(layout + at);
}

StackId stack_capture_interrupted(uintptr_t pc) {
  Frames frames;
  unwind_interrupted(pc, &frames);
  return intern(&frames);
}

StackId stack_native(StackId stack) {
  return stack < FIRST_PAIR ? stack : pairs[stack - FIRST_PAIR].native;
}

bool stack_has_python(StackId stack) { return stack >= FIRST_PAIR; }

const PythonStack *stack_python(StackId stack) {
  return stack < FIRST_PAIR ? NULL : pairs[stack - FIRST_PAIR].python;
}

const uintptr_t *stack_frames(StackId stack, size_t *count) {
  Record *record = record_of(stack_native(stack));
  *count = record->count;
  return record->addresses;
}

bool stack_table_lacks_python(void) { return pair_count >= MOST_PAIRS || python_stacks_are_full(); }

bool stack_table_full(void) { return full; }
