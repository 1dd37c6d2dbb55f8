#include "track/knowledge.h"

#include "base/host_memory.h"
#include "base/numbers.h"
#include "track/extents.h"

// Reading managed memory that a kernel has used moves its pages back to the host.
enum { MOST_MIGRATED_BYTES = 64 << 10 };

static _Atomic uint64_t last_indirect_write, last_unknown_write; // generations
static atomic_bool hidden_pointers, host_memory_in_doubt, order_in_doubt;

// Skipping the store keeps the line shared between threads that launch.
static void stamp(_Atomic uint64_t *generation) {
  uint64_t now = generation_now();
  if (*generation != now) *generation = now;
}

void knowledge_indirect_write(void) { stamp(&last_indirect_write); }
void knowledge_doubt_everything(void) { stamp(&last_unknown_write); }
void knowledge_hidden_pointers(void) { hidden_pointers = true; }
void knowledge_doubt_host_memory(void) { host_memory_in_doubt = true; }
void knowledge_doubt_order(void) { order_in_doubt = true; }

void knowledge_mark_locked(Allocation *allocation, unsigned flags) {
  if ((allocation->flags & flags) != flags) allocation->flags |= flags;
  if (flags & MEMORY_WRITTEN) stamp(&allocation->changed);
}

void knowledge_mark(uint64_t address, unsigned flags) {
  if (!extents_ever_near(address)) return;
  lock_read(&allocations_lock);
  Allocation *allocation = allocations_near_locked(address).at;
  if (allocation) knowledge_mark_locked(allocation, flags);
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

static bool untouched_since(const Allocation *allocation, uint64_t generation) {
  // A variable's address is unknown to the host's memory until the program asks for it.
  bool findable = allocation->flags & MEMORY_ESCAPED ||
                  (!allocation->name && (hidden_pointers || extents_any_host_visible()));
  return !order_in_doubt && !(allocation->flags & MEMORY_SHARED) &&
         allocation->changed < generation && last_unknown_write < generation &&
         !(findable && last_indirect_write >= generation);
}

bool knowledge_is_current(const Allocation *allocation, const Piece *piece) {
  return piece->certain && untouched_since(allocation, piece->generation);
}

bool knowledge_is_settled(const Allocation *allocation) {
  return !host_memory_in_doubt && untouched_since(allocation, allocation->born);
}

static bool can_read_in_place(const Allocation *allocation) {
  if (allocation->kind != MEMORY_MANAGED) return !(allocation->flags & MEMORY_UNCACHED);
  bool used = allocation->flags & MEMORY_LAUNCHED || last_unknown_write >= allocation->born;
  // Without concurrent access, touching managed memory while any kernel runs is a crash.
  return allocation->context && allocation->context->concurrent_managed_access &&
         !allocation->context->faulted && (!used || allocation->size <= MOST_MIGRATED_BYTES);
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

Unwritten knowledge_unwritten(uint64_t address, size_t size) {
  Unwritten answer = MAYBE_WRITTEN;
  lock_read(&allocations_lock);
  const Allocation *allocation = allocations_near_locked(address).at;
  if (allocation && allocation->kind <= MEMORY_POOLED &&
      !(allocation->flags & (MEMORY_WRITTEN | MEMORY_ESCAPED)) &&
      untouched_since(allocation, allocation->born)) {
    const Piece *piece = piece_from(allocation, address);
    if (allocation->short_by)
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
