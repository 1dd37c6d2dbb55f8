// While only one queue is busy, its work goes to a backlog, which costs no look-up of memory. The
// backlog is filed by allocation when another queue gets work.
#include "track/order/history.h"

#include "base/numbers.h"
#include "track/order/buffer_uses.h"

enum {
  CACHE_SETS = 2048,
  CACHE_WAYS = 4,
  MOST_LISTED_OF_ONE_STREAM = 4096,
  DISJOINT_SLOTS = 1 << 16,
};

typedef struct BacklogEntry {
  QueuedWork *work;
  Position position;
  uint64_t generation, sequence;
} BacklogEntry;

// Equal work shares one record, and so one rehearsal.
static struct CachedWork {
  uint64_t signature;
  QueuedWork *work;
} cache[CACHE_SETS][CACHE_WAYS];
static _Atomic uint64_t disjoint_pairs[DISJOINT_SLOTS];

static BacklogEntry backlog[MOST_BACKLOG];
static uint64_t backlog_count; // ever added since it was last filed
static Position backlog_last, last_dropped;
static _Alignas(64) _Atomic uint64_t last_sequence = 1; // every thread that launches writes it

static atomic_bool has_seen_two_queues;
static _Atomic Position last_of_only_queue, last_unlisted;
static _Atomic uint64_t works_of_only_queue;

bool history_leaves_out(Position position) {
  if (has_seen_two_queues || !position) return false;
  Position last = atomic_load_explicit(&last_of_only_queue, memory_order_relaxed);
  if (last && position_slot(last) != position_slot(position)) has_seen_two_queues = true;
  atomic_store_explicit(&last_of_only_queue, position, memory_order_relaxed);
  if (has_seen_two_queues || count_up(&works_of_only_queue) <= MOST_LISTED_OF_ONE_STREAM)
    return false;
  atomic_store_explicit(&last_unlisted, position, memory_order_relaxed);
  return true;
}

uint64_t history_sequence(void) { return last_sequence; }

static uint64_t pair_key(const QueuedWork *a, const QueuedWork *b) {
  return hash_mix(min_u64(a->signature, b->signature), max_u64(a->signature, b->signature)) | 1;
}

void history_note_disjoint(const QueuedWork *a, const QueuedWork *b) {
  uint64_t key = pair_key(a, b);
  disjoint_pairs[key / 2 % DISJOINT_SLOTS] = key;
}

bool history_is_disjoint(const QueuedWork *a, const QueuedWork *b) {
  uint64_t key = pair_key(a, b);
  return disjoint_pairs[key / 2 % DISJOINT_SLOTS] == key;
}

// The cache holds the reference. The first way is the latest.
static QueuedWork *intern_locked(const QueuedWork *description) {
  struct CachedWork *set = cache[description->signature % CACHE_SETS];
  for (size_t way = 0; way < CACHE_WAYS; way++)
    if (set[way].work && set[way].signature == description->signature) return set[way].work;
  QueuedWork *work = work_new(description);
  if (!work) return NULL;
  work_release(set[CACHE_WAYS - 1].work);
  memmove(set + 1, set, (CACHE_WAYS - 1) * sizeof *set);
  set[0] = (struct CachedWork){work->signature, work};
  return work;
}

QueuedWork *history_intern(const QueuedWork *description) {
  order_lock();
  QueuedWork *work = work_retain(intern_locked(description));
  order_unlock();
  return work;
}

static size_t part_count(const QueuedWork *work) {
  if (work->kind != QUEUED_GRAPH) return 1;
  if (work->node_count > MOST_FILED_NODES) coverage_reduce(REDUCED_ORDER_HISTORY);
  return min_u64(work->node_count, MOST_FILED_NODES);
}

static QueuedWork *part_of(QueuedWork *work, size_t index) {
  return work->kind == QUEUED_GRAPH ? work->nodes[index] : work;
}

// A graph's own memory is left out, since other graphs may be given its addresses.
static bool is_graph_memory(uint64_t buffer) {
  Allocation allocation;
  return allocation_find(buffer, &allocation) && allocation.kind == MEMORY_GRAPH;
}

static void file_ranges(QueuedWork *part, const UsedRanges *ranges, bool is_narrowed,
                        const BacklogEntry *entry) {
  for (const UsedRange *range = ranges->list; range < ranges->list + ranges->count; range++) {
    if (part->is_node && is_graph_memory(range->buffer)) continue;
    buffer_uses_add(range->buffer, &(BufferUse){range->start, range->end, entry->position,
                                                entry->sequence, part, range->kinds, is_narrowed});
  }
}

static void file_entry(const BacklogEntry *entry) {
  Allocation live;
  UsedRanges ranges;
  if (entry->work->kind == QUEUED_ALLOCATION &&
      !allocation_find(entry->work->allocation.start, &live))
    return;
  for (size_t i = 0; i < part_count(entry->work); i++) {
    QueuedWork *part = part_of(entry->work, i);
    bool is_narrowed = work_is_narrowed(part);
    work_ranges(part, entry->generation, &ranges);
    file_ranges(part, &ranges, is_narrowed, entry);
  }
}

static void file_backlog(void) {
  for (uint64_t i = backlog_count - min_u64(backlog_count, MOST_BACKLOG); i < backlog_count; i++) {
    BacklogEntry *entry = &backlog[i % MOST_BACKLOG];
    if (!order_is_presumed(entry->position)) file_entry(entry);
    work_release(entry->work);
    entry->work = NULL;
  }
  backlog_count = 0;
}

static void note_dropped(Position position) {
  bool is_same_queue = position_slot(last_dropped) == position_slot(position);
  last_dropped = is_same_queue ? max_u64(last_dropped, position) : position;
}

// Another queue can be alone only when this one's backlog is presumed finished.
static void add_to_backlog(const BacklogEntry *fresh) {
  QueuedWork *work = fresh->work;
  if (position_slot(backlog_last) != position_slot(fresh->position)) file_backlog();
  backlog_last = fresh->position;
  BacklogEntry *entry = &backlog[work->backlog_slot];
  if (entry->work != work) {
    work->backlog_slot = backlog_count++ % MOST_BACKLOG;
    entry = &backlog[work->backlog_slot];
    if (entry->work && !order_is_presumed(entry->position)) note_dropped(entry->position);
    work_release(entry->work);
    work_retain(work);
  }
  *entry = *fresh;
}

static size_t bytes_held(void) { return work_bytes_held() + buffer_uses_bytes_held(); }

static bool is_within(unsigned quarters) {
  return bytes_held() <= MOST_HISTORY_BYTES / 4 * (size_t)quarters &&
         buffer_uses_buffer_count() <= MOST_USED_BUFFERS / 4 * (size_t)quarters;
}

static void empty_cache(void) {
  for (size_t set = 0; set < CACHE_SETS; set++)
    for (size_t way = 0; way < CACHE_WAYS; way++) {
      work_release(cache[set][way].work);
      cache[set][way].work = NULL;
    }
}

static void keep_within_caps(void) {
  if (is_within(4)) return;
  buffer_uses_sweep();
  if (!is_within(3)) empty_cache();
  if (is_within(3)) return;
  coverage_reduce(REDUCED_ORDER_HISTORY);
  order_presume_all_locked();
  order_disturb_locked();
  file_backlog();
  buffer_uses_sweep();
}

typedef struct PartSearch {
  HistorySearch *search;
  QueuedWork *part;
} PartSearch;

static void release_unordered(const UnorderedWork *unordered) {
  work_release(unordered->earlier);
  work_release(unordered->later);
}

static void remove_unordered(HistorySearch *search, size_t index) {
  UnorderedWork *at = &search->unordered[index];
  release_unordered(at);
  search->count--;
  memmove(at, at + 1, (search->count - index) * sizeof *at);
}

static void note_unordered(const BufferUse *use, void *data) {
  HistorySearch *search = ((PartSearch *)data)->search;
  QueuedWork *part = ((PartSearch *)data)->part;
  if (use->sequence > search->last_sequence) return;
  // Another thread's work can be queued behind this work, and still get here first.
  if (order_follows_locked(queue_at(use->position), search->position)) return;
  search->has_forgotten |= !use->work;
  if (!use->work || history_is_disjoint(use->work, part)) return;
  for (size_t i = 0; i < search->count; i++) {
    const UnorderedWork *known = &search->unordered[i];
    if (known->earlier != use->work || known->later != part) continue;
    if (known->sequence >= use->sequence) return;
    remove_unordered(search, i);
    break;
  }
  size_t place = search->count;
  while (place && search->unordered[place - 1].sequence < use->sequence) place--;
  search->has_more |= search->count == MOST_UNORDERED;
  if (place == MOST_UNORDERED) return;
  if (search->count == MOST_UNORDERED) remove_unordered(search, MOST_UNORDERED - 1);
  UnorderedWork *at = &search->unordered[place];
  memmove(at + 1, at, (search->count - place) * sizeof *at);
  search->count++;
  *at = (UnorderedWork){work_retain(use->work), work_retain(part), use->position, use->sequence};
}

// With `entry`, the work is filed too.
static void search_locked(HistorySearch *search, const BacklogEntry *entry) {
  const Queue *queue = queue_at(search->position);
  UsedRanges ranges;
  for (size_t i = 0; i < part_count(search->work); i++) {
    PartSearch part_search = {search, part_of(search->work, i)};
    bool is_narrowed = work_is_narrowed(part_search.part);
    work_ranges(part_search.part, UINT64_MAX, &ranges);
    for (size_t range = 0; range < ranges.count; range++)
      buffer_uses_each_unordered(&ranges.list[range], queue, note_unordered, &part_search);
    if (entry) file_ranges(part_search.part, &ranges, is_narrowed, entry);
  }
}

static void enter_locked(HistorySearch *search, QueuedWork *work) {
  const Queue *queue = queue_at(search->position);
  search->follows_unseen_wait = order_follows_unseen_wait_locked(queue);
  bool is_kept = !search->is_over && !search->follows_unseen_wait;
  bool is_alone = order_is_alone_locked(queue);
  if (is_alone && !is_kept) return;
  keep_within_caps();
  if (work->kind != QUEUED_GRAPH) work = intern_locked(work);
  if (!work) return;
  if (!search->last_sequence) search->last_sequence = last_sequence;
  BacklogEntry entry = {work, search->position, generation_now(), count_up(&last_sequence)};
  if (is_alone) {
    add_to_backlog(&entry);
    return;
  }
  search->work = work_retain(work);
  file_backlog();
  if (work->kind == QUEUED_ALLOCATION) buffer_uses_forget(work->allocation.buffer);
  if (last_unlisted) note_dropped(atomic_exchange(&last_unlisted, 0));
  search->has_forgotten = !order_follows_locked(queue, last_dropped);
  search_locked(search, is_kept ? &entry : NULL);
}

void history_enter(HistorySearch *search, QueuedWork *work) {
  search->work = NULL;
  search->count = 0;
  search->has_more = search->has_forgotten = false;
  order_lock();
  enter_locked(search, work);
  order_unlock_undisturbed();
}

static void clear_unordered(HistorySearch *search) {
  for (size_t i = 0; i < search->count; i++) release_unordered(&search->unordered[i]);
  search->count = 0;
  search->has_more = false;
}

void history_search_again(HistorySearch *search) {
  clear_unordered(search);
  order_lock();
  search_locked(search, NULL);
  order_unlock_undisturbed();
}

void history_end_search(HistorySearch *search) {
  clear_unordered(search);
  work_release(search->work);
}

void history_forget_buffer(uint64_t start) {
  if (!buffer_uses_buffer_count()) return;
  order_lock();
  buffer_uses_forget(start);
  order_unlock();
}
