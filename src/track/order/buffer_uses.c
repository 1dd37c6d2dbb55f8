#include "track/order/buffer_uses.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 2, RECENT_USES = 8, SEVERAL_QUEUES = QUEUE_SLOTS };

// Oldest first.
typedef struct UseList {
  BufferUse *at;
  unsigned count, capacity;
  unsigned only_slot; // of the queue that all of them are on, or SEVERAL_QUEUES
} UseList;

// Reads are kept apart, so that a buffer which many streams read costs a new reader nothing.
typedef struct BufferUses {
  UseList reads, writes;
} BufferUses;

static HandleSlot slots[4 * MOST_USED_BUFFERS];
static HandleMap buffers = {.slots = slots, .capacity = 4 * MOST_USED_BUFFERS};
static size_t bytes_held;

size_t buffer_uses_bytes_held(void) { return bytes_held; }
size_t buffer_uses_buffer_count(void) { return buffers.used; }

static BufferUses *find(uint64_t buffer) {
  return (BufferUses *)(uintptr_t)handle_map_get(&buffers, buffer);
}

static uint64_t signature_of(const BufferUse *use) { return use->work ? use->work->signature : 0; }

static bool is_same_use(const BufferUse *a, const BufferUse *b) {
  return position_slot(a->position) == position_slot(b->position) && a->start == b->start &&
         a->end == b->end && a->kinds == b->kinds && signature_of(a) == signature_of(b);
}

// Drops what is presumed finished, and all but the last of equal uses.
static void compact(UseList *list) {
  static const BufferUse *seen[2 * MOST_USES_OF_A_BUFFER]; // by hash, with linear probing
  size_t seen_count = 2 * (size_t)list->count;
  memset(seen, 0, seen_count * sizeof *seen);
  BufferUse *end = list->at + list->count, *kept = end;
  for (BufferUse *use = end; use-- > list->at;) {
    size_t at = hash_mix(signature_of(use), position_slot(use->position)) % seen_count;
    while (seen[at] && !is_same_use(seen[at], use)) at = (at + 1) % seen_count;
    if (seen[at] || order_is_presumed(use->position)) {
      work_release(use->work);
      continue;
    }
    *--kept = *use;
    seen[at] = kept;
  }
  list->count = (unsigned)(end - kept);
  memmove(list->at, kept, list->count * sizeof *kept);
}

// One use without work takes the place of the older half. It can stand for one queue only.
static void forget_older_half(UseList *list) {
  unsigned half = list->count / 2;
  BufferUse summary = list->at[half - 1];
  for (const BufferUse *use = list->at; use < list->at + half; use++) {
    if (position_slot(use->position) == position_slot(summary.position))
      summary.position = max_u64(summary.position, use->position);
    else
      coverage_reduce(REDUCED_ORDER_HISTORY);
    summary.start = min_u64(summary.start, use->start);
    summary.end = max_u64(summary.end, use->end);
    summary.kinds |= use->kinds;
    work_release(use->work);
  }
  summary.work = NULL;
  summary.is_narrowed = true;
  list->at[0] = summary;
  memmove(list->at + 1, list->at + half, (list->count - half) * sizeof summary);
  list->count -= half - 1;
}

static bool make_room(UseList *list) {
  if (list->count < list->capacity) return true;
  if (list->count) compact(list);
  if (list->capacity && list->count <= list->capacity / 2) return true;
  if (list->capacity == MOST_USES_OF_A_BUFFER) {
    if (list->count > list->capacity / 4 * 3) forget_older_half(list);
    return true;
  }
  unsigned capacity = list->capacity ? 2 * list->capacity : FIRST_CAPACITY;
  BufferUse *grown = realloc(list->at, capacity * sizeof *grown);
  if (!grown) return list->count < list->capacity;
  bytes_held += (capacity - list->capacity) * sizeof *grown;
  list->at = grown;
  list->capacity = capacity;
  return true;
}

static bool renew_recent(UseList *list, const BufferUse *use) {
  for (unsigned back = 1; back <= min_u64(list->count, RECENT_USES); back++) {
    BufferUse *known = &list->at[list->count - back];
    if (!is_same_use(known, use)) continue;
    known->position = max_u64(known->position, use->position);
    known->sequence = max_u64(known->sequence, use->sequence);
    return true;
  }
  return false;
}

static BufferUses *find_or_add(uint64_t buffer) {
  BufferUses *uses = find(buffer);
  if (uses) return uses;
  uses = calloc(1, sizeof *uses);
  if (!uses || !handle_map_put(&buffers, buffer, (uintptr_t)uses)) {
    free(uses);
    return NULL;
  }
  bytes_held += sizeof *uses;
  return uses;
}

void buffer_uses_add(uint64_t buffer, const BufferUse *use) {
  BufferUses *uses = find_or_add(buffer);
  UseList *list = !uses ? NULL : use->kinds == KINDS_READ ? &uses->reads : &uses->writes;
  if (list && renew_recent(list, use)) return;
  if (!list || !make_room(list)) {
    coverage_reduce(REDUCED_ORDER_HISTORY);
    return;
  }
  unsigned slot = position_slot(use->position);
  list->only_slot = !list->count || list->only_slot == slot ? slot : SEVERAL_QUEUES;
  list->at[list->count++] = *use;
  work_retain(use->work);
}

// A kernel that has been rehearsed since no longer stands for its whole buffer.
static void narrow(BufferUse *use, uint64_t buffer) {
  UsedRanges ranges;
  work_ranges(use->work, UINT64_MAX, &ranges);
  use->is_narrowed = true;
  use->start = UINT64_MAX;
  use->end = use->kinds = 0;
  for (const UsedRange *range = ranges.list; range < ranges.list + ranges.count; range++) {
    if (range->buffer != buffer) continue;
    use->start = min_u64(use->start, range->start);
    use->end = max_u64(use->end, range->end);
    use->kinds |= range->kinds;
  }
}

static bool conflicts(const BufferUse *use, const UsedRange *range) {
  return use->start < range->end && range->start < use->end &&
         kinds_conflict(use->kinds, range->kinds);
}

static void visit_unordered(UseList *list, const UsedRange *range, const Queue *queue,
                            void (*visit)(const BufferUse *, void *), void *data) {
  if (!list->count || list->only_slot == queue_slot(queue)) return;
  for (BufferUse *use = list->at + list->count; use-- > list->at;) {
    if (!conflicts(use, range) || order_follows_locked(queue, use->position)) continue;
    if (!use->is_narrowed && work_is_narrowed(use->work)) narrow(use, range->buffer);
    if (conflicts(use, range)) visit(use, data);
  }
}

void buffer_uses_each_unordered(const UsedRange *range, const Queue *queue,
                                void (*visit)(const BufferUse *, void *), void *data) {
  BufferUses *uses = find(range->buffer);
  if (!uses) return;
  visit_unordered(&uses->writes, range, queue, visit, data);
  if (range->kinds != KINDS_READ) visit_unordered(&uses->reads, range, queue, visit, data);
}

static void free_list(UseList *list) {
  for (unsigned i = 0; i < list->count; i++) work_release(list->at[i].work);
  bytes_held -= list->capacity * sizeof *list->at;
  free(list->at);
}

void buffer_uses_forget(uint64_t buffer) {
  BufferUses *uses = find(buffer);
  if (!uses) return;
  handle_map_put(&buffers, buffer, 0);
  free_list(&uses->reads);
  free_list(&uses->writes);
  bytes_held -= sizeof *uses;
  free(uses);
}

void buffer_uses_sweep(void) {
  for (const HandleSlot *slot = slots; buffers.used && slot < slots + COUNT_OF(slots); slot++) {
    BufferUses *uses = (BufferUses *)(uintptr_t)slot->value;
    if (!uses) continue;
    if (uses->reads.count) compact(&uses->reads);
    if (uses->writes.count) compact(&uses->writes);
    if (!uses->reads.count && !uses->writes.count) buffer_uses_forget(slot->key);
  }
}
