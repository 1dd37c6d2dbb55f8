#include "track/memory/knowledge.h"

#include "base/host_memory.h"
#include "base/numbers.h"
#include "track/memory/extents.h"
#include "track/order/order.h"

// Reading managed memory that a kernel has used moves its pages back to the host.
enum { MOST_MIGRATED_BYTES = 64 << 10 };

// A struct whose first member alone was uploaded may still be copied whole, up to about this size.
enum { HEADER_BYTES = 128 };

// How far before its buffer a one-based pointer is assumed to lie.
enum { POINTER_SLACK = 256 };

static _Atomic uint64_t last_indirect_write, last_unknown_write; // generations
static _Atomic uint64_t changes;                                 // within generations
static atomic_bool wait_may_settle; // some pinned or managed memory that queued work may write

void knowledge_note_change(void) { changes++; }
uint64_t knowledge_state(void) { return generation_now() + changes; }

static void expect_wait(void) {
  if (!wait_may_settle) wait_may_settle = true;
}

// A new generation sets the writes that the wait has covered apart from later work.
void knowledge_note_wait(void) {
  if (wait_may_settle && atomic_exchange(&wait_may_settle, false)) generation_advance();
}

// Skipping the store keeps the line shared between threads that launch.
static void stamp(_Atomic uint64_t *generation, bool may_be_on_host) {
  uint64_t now = generation_now();
  if (*generation == now) return;
  *generation = now;
  knowledge_note_change();
  if (may_be_on_host) expect_wait();
}

void knowledge_indirect_write(void) { stamp(&last_indirect_write, extents_any_host_visible()); }
void knowledge_doubt_everything(void) { stamp(&last_unknown_write, extents_any_host_visible()); }

static void mark_locked(Allocation *allocation, unsigned flags) {
  if ((allocation->flags & flags) != flags) {
    allocation->flags |= flags;
    knowledge_note_change();
  }
  if (flags & MEMORY_WRITTEN) stamp(&allocation->changed, memory_host_can_touch(allocation->kind));
}

const Allocation *knowledge_mark_around_locked(uint64_t pointer, unsigned flags) {
  Nearby near = allocations_near_locked(pointer);
  if (near.at && pointer == near.at->start) near.below = allocations_near_locked(pointer - 1).at;
  if (near.at && allocation_end(near.at) - pointer <= POINTER_SLACK)
    near.above = allocations_near_locked(allocation_end(near.at)).at;
  Allocation *reached[] = {near.at, near.below, near.above};
  for (size_t i = 0; i < COUNT_OF(reached); i++)
    if (reached[i]) mark_locked(reached[i], flags);
  return near.at;
}

void knowledge_mark(uint64_t address, unsigned flags) {
  if (!extents_ever_near(address)) return;
  lock_read(&allocations_lock);
  Allocation *allocation = allocations_near_locked(address).at;
  if (allocation) mark_locked(allocation, flags);
  unlock_read(&allocations_lock);
}

static void note_missed_write(Allocation *allocation, void *finding) {
  if (*(unsigned *)finding)
    allocation->missed_by = *(unsigned *)finding;
  else
    allocation->flags |= MEMORY_WRITTEN; // the user has silenced the cause
}

void knowledge_missed_write(uint64_t address, unsigned finding) {
  lock_read(&allocations_lock);
  Allocation *allocation = allocations_near_locked(address).at;
  if (allocation) note_missed_write(allocation, &finding);
  unlock_read(&allocations_lock);
}

void knowledge_missed_any_write(unsigned finding) { allocations_each(note_missed_write, &finding); }

// The last generation in which work was queued that may write it in a way that is not on record.
static uint64_t last_write(const Allocation *allocation) {
  uint64_t last = max_u64(allocation->changed, last_unknown_write);
  return allocation->flags & MEMORY_ESCAPED ? max_u64(last, last_indirect_write) : last;
}

static bool untouched_since(const Allocation *allocation, uint64_t generation) {
  return !(allocation->flags & MEMORY_SHARED) && last_write(allocation) < generation;
}

bool knowledge_written_since(const Allocation *allocation, uint64_t generation) {
  return !untouched_since(allocation, generation);
}

bool knowledge_still_holds(const Allocation *allocation, const Piece *piece) {
  return piece->certain && untouched_since(allocation, piece->generation);
}

bool knowledge_is_current(const Allocation *allocation, const Piece *piece) {
  return !order_is_held() && knowledge_still_holds(allocation, piece);
}

bool knowledge_next_write_is_in_order(const Allocation *allocation) {
  return !order_is_held() ||
         order_has_finished(max_u64(last_write(allocation), allocation->uploaded));
}

bool knowledge_is_settled(const Allocation *allocation) {
  if (order_is_held() || allocation->flags & MEMORY_SHARED) return false;
  uint64_t last = last_write(allocation);
  if (last < allocation->born || order_has_finished(last)) return true;
  expect_wait();
  return false;
}

static bool can_read_in_place(const Allocation *allocation) {
  if (allocation->kind != MEMORY_MANAGED) return !(allocation->flags & MEMORY_UNCACHED);
  bool used = allocation->flags & MEMORY_LAUNCHED || last_unknown_write >= allocation->born;
  // Without concurrent access, touching managed memory while any kernel runs is a crash.
  return allocation->context && allocation->context->concurrent_managed_access &&
         !allocation->context->faulted && (!used || allocation->size <= MOST_MIGRATED_BYTES);
}

Recall knowledge_recall(const Allocation *allocation) {
  if (memory_host_can_touch(allocation->kind)) {
    if (!can_read_in_place(allocation)) return RECALL_NOTHING;
    if (order_is_held()) return RECALL_BEHIND_HOLD;
    return knowledge_is_settled(allocation) ? RECALL_IN_PLACE : RECALL_NOTHING;
  }
  if (allocation->flags & MEMORY_SHARED || allocation->changed >= allocation->uploaded)
    return RECALL_NOTHING;
  if (!untouched_since(allocation, allocation->uploaded))
    return last_unknown_write >= allocation->uploaded ? RECALL_DOUBTED : RECALL_NOTHING;
  return order_is_held() ? RECALL_BEHIND_HOLD : RECALL_UPLOADS;
}

static Knowledge read_in_place(const Allocation *allocation, uint64_t address, void *bytes,
                               size_t size) {
  if (!can_read_in_place(allocation)) return KNOWN_NOT;
  // It may have been unmapped or protected unseen. The kernel refuses to read managed memory for
  // us, so the driver vouches for that.
  DriverRange range;
  if (allocation->kind != MEMORY_MANAGED) {
    if (!host_read(address, bytes, size)) return KNOWN_NOT;
  } else if (driver_range_of(address, &range) && range.managed) {
    memcpy(bytes, (void *)(uintptr_t)address, size);
  } else {
    return KNOWN_NOT;
  }
  return knowledge_is_settled(allocation) ? KNOWN_NOW : KNOWN_ONCE;
}

static Knowledge read_pieces(const Allocation *allocation, uint64_t offset, unsigned char *bytes,
                             size_t size, uint64_t generation) {
  const Contents *contents = allocation->contents;
  Knowledge knowledge = KNOWN_NOW;
  size_t done = 0;
  for (size_t i = contents_search(contents, offset); done < size; i++) {
    const Piece *piece = contents && i < contents->count ? &contents->pieces[i] : NULL;
    if (!piece || piece->offset > offset + done || piece->generation > generation) return KNOWN_NOT;
    if (!knowledge_is_current(allocation, piece)) knowledge = KNOWN_ONCE;
    Piece part = piece_clip(piece, offset, size);
    piece_read(&part, bytes + done);
    done += part.size;
  }
  return knowledge;
}

Knowledge knowledge_read(uint64_t address, void *bytes, size_t size, uint64_t generation) {
  Knowledge knowledge = KNOWN_NOT;
  lock_read(&allocations_lock);
  const Allocation *allocation = allocations_near_locked(address).at;
  bool fits = allocation && size <= allocation_end(allocation) - address;
  bool in_place = fits && memory_host_can_touch(allocation->kind);
  if (fits && !in_place)
    knowledge = read_pieces(allocation, address - allocation->start, bytes, size, generation);
  unlock_read(&allocations_lock);
  Allocation visible;
  return in_place && allocation_find(address, &visible)
             ? read_in_place(&visible, address, bytes, size)
             : knowledge;
}

// A buffer into which only pointers were copied holds nothing of use between them.
static uint64_t searched_at_locked(const Allocation *table) {
  const Contents *contents = table->contents;
  uint64_t covered = 0, oldest = UINT64_MAX;
  for (size_t i = 0; contents && i < contents->count; i++) {
    const Piece *piece = &contents->pieces[i];
    bool is_whole_words = (piece->offset | piece->size) % 8 == 0;
    if (!knowledge_is_current(table, piece) || !is_whole_words) return 0;
    covered += piece->size;
    if (!piece->blob->repeats) oldest = min_u64(oldest, piece->blob->searched_at);
  }
  bool has_only_pointers = !(table->flags & MEMORY_WRITTEN) && untouched_since(table, table->born);
  return covered == table->size || has_only_pointers ? oldest : 0;
}

uint64_t knowledge_searched_at(uint64_t address) {
  lock_read(&allocations_lock);
  const Allocation *table = allocations_near_locked(address).at;
  uint64_t searched_at = table && table->contents ? searched_at_locked(table) : 0;
  unlock_read(&allocations_lock);
  return searched_at;
}

static const Piece *piece_from(const Allocation *allocation, uint64_t address) {
  if (!allocation || !allocation->contents) return NULL;
  size_t at = contents_search(allocation->contents, address - allocation->start);
  return at < allocation->contents->count ? &allocation->contents->pieces[at] : NULL;
}

bool knowledge_delivery(uint64_t address, Delivery *delivery) {
  lock_read(&allocations_lock);
  const Allocation *allocation = allocations_near_locked(address).at;
  const Piece *piece = piece_from(allocation, address);
  bool found = piece && allocation->start + piece->offset <= address;
  if (found) {
    const Blob *blob = piece->blob;
    *delivery = (Delivery){blob->site, blob->source, blob->written_size, blob->repeats};
  }
  unlock_read(&allocations_lock);
  return found;
}

uint64_t knowledge_next_run(uint64_t *address) {
  uint64_t size = 0;
  lock_read(&allocations_lock);
  const Allocation *allocation = allocations_near_locked(*address).at;
  const Piece *piece = piece_from(allocation, *address);
  while (piece && piece->blob->repeats) // a memset writes no pointer
    piece = piece_from(allocation, allocation->start + piece->offset + piece->size);
  if (piece) {
    *address = max_u64(*address, allocation->start + piece->offset);
    size = allocation->start + piece->offset + piece->size - *address;
  } else if (allocation && memory_host_can_touch(allocation->kind)) {
    size = allocation_end(allocation) - *address;
  }
  unlock_read(&allocations_lock);
  return size;
}

bool knowledge_may_be_unwritten(const Allocation *allocation) {
  return allocation->kind <= MEMORY_POOLED &&
         !(allocation->flags & (MEMORY_WRITTEN | MEMORY_ESCAPED)) && !order_is_held() &&
         untouched_since(allocation, allocation->born);
}

Unwritten knowledge_unwritten(uint64_t address, size_t size) {
  Unwritten answer = MAYBE_WRITTEN;
  lock_read(&allocations_lock);
  const Allocation *allocation = allocations_near_locked(address).at;
  if (allocation && knowledge_may_be_unwritten(allocation)) {
    const Piece *piece = piece_from(allocation, address);
    if (allocation->short_by == SHORT_BY_POINTER_SIZE)
      answer = address - allocation->start >= HEADER_BYTES ? ONLY_START_WRITTEN : MAYBE_WRITTEN;
    else if (allocation->short_by)
      answer =
          size == allocation->short_by && address - allocation->start >= allocation->size / size
              ? ONLY_START_WRITTEN
              : MAYBE_WRITTEN;
    else if (!(allocation->flags & MEMORY_PATCHED))
      answer = NEVER_WRITTEN;
    else if (!piece || allocation->start + piece->offset >= address + size)
      answer = ONLY_POINTERS_WRITTEN;
  }
  unlock_read(&allocations_lock);
  return answer;
}
