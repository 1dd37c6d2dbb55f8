// A framework makes and drops several tensors for each launch, and few checks ever ask for one. So
// changes are only listed, and enter the tree when the list is full or someone asks.
#include "track/memory/suballocations.h"

#include "base/inlining.h"
#include "base/numbers.h"
#include "track/coverage.h"
#include "track/memory/pool_changes.h"

#include <search.h>
#include <stdlib.h>

enum { REMEMBERED_DEATHS = 8192, REMEMBERED_ANSWERS = 32, SHORTCUTS = 1024 };

// A buffer with its padding. A dead one keeps the part that has not been handed out again.
typedef struct PoolRange {
  uint64_t start, end;
  Suballocation buffer;
} PoolRange;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool any_exists, any_watched;
static _Alignas(CACHE_LINE_BYTES) PoolChange changes[MOST_POOL_CHANGES];
static size_t change_count, range_count;
static void *tree;
static PoolRange *shortcuts[SHORTCUTS]; // by their start
static Suballocation deaths[REMEMBERED_DEATHS];
static uint64_t death_count, last_change, last_watched_free;

bool suballocations_exist(void) { return atomic_load_explicit(&any_exists, memory_order_relaxed); }

static int compare(const void *key, const void *element) {
  const PoolRange *a = key, *b = element;
  return (a->start >= b->end) - (a->end <= b->start);
}

static PoolRange **shortcut_for(uint64_t start) {
  return &shortcuts[hash_mix(0, start) % SHORTCUTS];
}

// Any one that overlaps.
static PoolRange *range_within(uint64_t start, uint64_t end) {
  PoolRange *known = *shortcut_for(start);
  if (known && known->start == start) return known;
  PoolRange **node = tfind(&(PoolRange){.start = start, .end = end}, &tree, compare);
  return node ? *node : NULL;
}

static void drop_shortcut(const PoolRange *range) {
  if (*shortcut_for(range->start) == range) *shortcut_for(range->start) = NULL;
}

static PoolRange *add_range(uint64_t start, uint64_t end) {
  PoolRange *range = range_count < MOST_SUBALLOCATIONS ? malloc(sizeof *range) : NULL;
  if (range) *range = (PoolRange){.start = start, .end = end};
  if (!range || !tsearch(range, &tree, compare)) {
    free(range);
    coverage_reduce(REDUCED_SUBALLOCATIONS);
    return NULL;
  }
  range_count++;
  return range;
}

// A live buffer that is in the way was freed unseen, or is being divided further.
static void make_room(PoolRange *range, uint64_t start, uint64_t end) {
  drop_shortcut(range);
  if (range->buffer.died && range->start < start) {
    uint64_t old_end = range->end;
    range->end = start;
    PoolRange *tail = old_end > end ? add_range(end, old_end) : NULL;
    if (tail) tail->buffer = range->buffer;
  } else if (range->buffer.died && range->end > end) {
    range->start = end;
  } else {
    tdelete(range, &tree, compare);
    free(range);
    range_count--;
  }
}

static PoolRange *claim_range(uint64_t start, uint64_t end) {
  for (PoolRange *range; (range = range_within(start, end)); make_room(range, start, end))
    if (range->start == start && range->end == end) return range;
  return add_range(start, end);
}

static void trim(Suballocation *buffer, uint64_t size) {
  if (size > buffer->size) return;
  buffer->padding += buffer->size - size;
  buffer->size = size;
  buffer->is_rounded = false;
}

static void enter(const PoolChange *change) {
  PoolRange *range = claim_range(change->start, change->start + change->size);
  if (!range) return;
  pool_change_describe(change, &range->buffer);
  *shortcut_for(range->start) = range;
}

static Suballocation *next_death(void) {
  enum { PREFETCHED_AHEAD = 16 };
  __builtin_prefetch(&deaths[(death_count + PREFETCHED_AHEAD) % REMEMBERED_DEATHS], 1);
  return &deaths[death_count++ % REMEMBERED_DEATHS];
}

static void free_within(uint64_t start, uint64_t end, const PoolChange *change) {
  for (PoolRange *range; start < end && (range = range_within(start, end)); start = range->end) {
    free_within(start, max_u64(start, range->start), change);
    Suballocation *buffer = &range->buffer;
    if (buffer->died || buffer->start < change->start) continue;
    buffer->died = change->generation;
    buffer->freed = change->stack;
    if (buffer->is_watched) last_watched_free = buffer->died;
    *next_death() = *buffer;
  }
}

static void note_transient_death(const PoolChange *freeing) {
  Suballocation *buffer = next_death();
  pool_change_describe(&changes[freeing->making], buffer);
  buffer->died = freeing->generation;
  buffer->freed = freeing->stack;
}

// Deaths are kept in their order, so that no buffer is forgotten before an earlier one at its place.
static OUT_OF_LINE void apply_changes(void) {
  pool_changes_mark_transient(changes, change_count);
  for (const PoolChange *change = changes; change < changes + change_count; change++) {
    if (change->kind) {
      if (!change->is_transient) enter(change);
    } else if (change->is_transient) {
      note_transient_death(change);
    } else {
      free_within(change->start, change->start + change->size, change);
    }
  }
  change_count = 0;
}

static bool is_range(uint64_t start, uint64_t size) { return start + size > start; }

// Sets each member by itself, for the reason that pool_change_describe does.
static void list_change(uint64_t start, uint64_t size, StackId stack, SuballocationKind kind,
                        bool is_uncertain) {
  enum { PREFETCHED_AHEAD = 3 };
  if (UNLIKELY(!is_range(start, size))) return;
  pthread_mutex_lock(&lock);
  if (UNLIKELY(change_count == MOST_POOL_CHANGES)) apply_changes();
  last_change = generation_advance();
  __builtin_prefetch(&changes[(change_count + PREFETCHED_AHEAD) % MOST_POOL_CHANGES], 1);
  PoolChange *change = &changes[change_count++];
  change->start = start;
  change->size = size;
  change->generation = last_change;
  change->stack = stack;
  change->padding = 0;
  change->is_rounded = kind == SUBALLOCATION_TENSOR;
  change->is_uncertain = is_uncertain;
  change->is_transient = false;
  change->kind = kind;
  pthread_mutex_unlock(&lock);
}

void suballocation_add(Suballocation added) {
  if (UNLIKELY(!suballocations_exist())) any_exists = true;
  list_change(added.start, added.size, added.made, added.kind, added.is_uncertain);
}

void suballocations_free(uint64_t start, uint64_t size, StackId stack) {
  list_change(start, size, stack, SUBALLOCATION_NONE, false);
}

static void lock_and_catch_up(void) {
  pthread_mutex_lock(&lock);
  if (change_count) apply_changes();
}

static PoolRange *range_at(uint64_t address) {
  return is_range(address, 1) ? range_within(address, address + 1) : NULL;
}

static OUT_OF_LINE void trim_in_tree(uint64_t start, uint64_t size) {
  apply_changes();
  PoolRange *range = range_at(start);
  if (range && range->buffer.start == start) trim(&range->buffer, size);
}

// Unless another thread came between, its change is the last on the list.
void suballocation_trim(uint64_t start, uint64_t size) {
  pthread_mutex_lock(&lock);
  PoolChange *last = change_count ? &changes[change_count - 1] : NULL;
  if (last && last->start == start && last->kind && last->size - size <= MOST_PADDING) {
    last->padding = last->size - size;
    last->is_rounded = false;
  } else {
    trim_in_tree(start, size);
  }
  pthread_mutex_unlock(&lock);
}

// Launches that were made with the old size may still be judged, so it is a new buffer.
void suballocation_resize(uint64_t start, uint64_t size) {
  lock_and_catch_up();
  const PoolRange *range = range_at(start);
  Suballocation resized = range ? range->buffer : (Suballocation){0};
  pthread_mutex_unlock(&lock);
  if (!range || resized.start != start || resized.died) return;
  suballocations_free(start, 1, resized.made);
  resized.size = size;
  suballocation_add(resized);
}

static bool owns(const Suballocation *buffer, uint64_t address) {
  return address - buffer->start < buffer->size + buffer->padding;
}

static Suballocation search_deaths(uint64_t address, uint64_t generation) {
  Suballocation last = {0};
  for (size_t i = 0; i < min_u64(death_count, REMEMBERED_DEATHS); i++) {
    const Suballocation *dead = &deaths[i];
    bool fits = owns(dead, address) && dead->born <= generation;
    if (fits && dead->born > last.born) last = *dead;
  }
  return last;
}

// A rehearsal of a graph's node asks about the past at each access. Only a buffer that was live
// then is the answer for all its range.
static const Suballocation *recall(uint64_t address, uint64_t generation) {
  static struct PastAnswer {
    uint64_t address, generation;
    Suballocation buffer;
  } answers[REMEMBERED_ANSWERS];
  static size_t count;
  for (struct PastAnswer *each = answers; each < answers + REMEMBERED_ANSWERS; each++) {
    const Suballocation *buffer = &each->buffer;
    bool was_there = owns(buffer, address) && buffer->died > generation;
    if (each->generation == generation && (each->address == address || was_there)) return buffer;
  }
  struct PastAnswer *oldest = &answers[count++ % REMEMBERED_ANSWERS];
  *oldest = (struct PastAnswer){address, generation, search_deaths(address, generation)};
  return &oldest->buffer;
}

static const Suballocation *last_made_by(uint64_t address, uint64_t generation) {
  const PoolRange *range = range_at(address);
  if (range && range->buffer.born <= generation) return &range->buffer;
  return generation < last_change ? recall(address, generation) : NULL;
}

bool suballocation_find(const Allocation *block, uint64_t address, uint64_t generation,
                        Suballocation *found) {
  if (!suballocations_exist()) return false;
  lock_and_catch_up();
  const Suballocation *last = last_made_by(address, generation);
  bool is_of_block = last && last->born > block->born && (last->made || !last->is_uncertain);
  if (is_of_block) *found = *last;
  pthread_mutex_unlock(&lock);
  return is_of_block;
}

bool suballocation_find_certain(const Allocation *block, uint64_t address, uint64_t generation,
                                Suballocation *found) {
  return suballocation_find(block, address, generation, found) && !found->is_uncertain;
}

Allocation suballocation_as_allocation(const Suballocation *buffer, const Allocation *block) {
  // A buffer that lies across several mappings still ends where it ends.
  MemoryKind kind = block->kind == MEMORY_MAPPED ? MEMORY_DEVICE : block->kind;
  return (Allocation){.start = buffer->start,
                      .size = buffer->size,
                      .made = {.stack = buffer->made, .family = FAMILY_ALLOCATION},
                      .born = buffer->born,
                      .flags = buffer->is_rounded ? MEMORY_ROUNDED : 0,
                      .kind = kind,
                      .suballocation = buffer->kind};
}

bool suballocation_narrow(Allocation *block, uint64_t address, uint64_t generation) {
  Suballocation buffer;
  if (!suballocation_find_certain(block, address, generation, &buffer) ||
      suballocation_is_dead(&buffer, generation))
    return false;
  *block = suballocation_as_allocation(&buffer, block);
  return true;
}

void suballocation_watch(uint64_t address) {
  if (!suballocations_exist()) return;
  lock_and_catch_up();
  PoolRange *range = range_at(address);
  if (range && !range->buffer.is_uncertain) any_watched = range->buffer.is_watched = true;
  pthread_mutex_unlock(&lock);
}

uint64_t suballocations_last_watched_free(void) {
  if (!any_watched) return 0;
  lock_and_catch_up();
  uint64_t generation = last_watched_free;
  pthread_mutex_unlock(&lock);
  return generation;
}

void suballocations_reset_after_fork(void) {
  pthread_mutex_init(&lock, NULL);
  any_exists = any_watched = false;
}
