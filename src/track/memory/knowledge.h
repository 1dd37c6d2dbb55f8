// What CUDA memory is known to hold, given everything that may have changed it since.
#pragma once

#include "track/memory/allocations.h"
#include "track/memory/contents.h"

// Reads as of `generation`: what the host wrote later is not known.
Knowledge knowledge_read(uint64_t address, void *bytes, size_t size, uint64_t generation);

// The copy or memset that wrote a byte.
typedef struct Delivery {
  CallSite site;
  uint64_t source, size;
  bool is_memset;
} Delivery;

bool knowledge_delivery(uint64_t address, Delivery *delivery);

typedef enum Unwritten {
  MAYBE_WRITTEN,
  NEVER_WRITTEN,
  ONLY_POINTERS_WRITTEN,
  ONLY_START_WRITTEN
} Unwritten;
Unwritten knowledge_unwritten(uint64_t address, size_t size);
// Whether that can say anything but MAYBE_WRITTEN of some part of it.
bool knowledge_may_be_unwritten(const Allocation *allocation);

// The next run of known bytes at or after `*address` in its allocation; 0 when there is none.
uint64_t knowledge_next_run(uint64_t *address);

// What a rehearsal can learn from an allocation.
typedef enum Recall {
  RECALL_NOTHING,
  RECALL_DOUBTED,     // nothing, only because some write may have gone anywhere
  RECALL_BEHIND_HOLD, // something, once a wait has covered the work that holds a stream
  RECALL_UPLOADS,
  RECALL_IN_PLACE, // pinned or managed memory that no queued work will change
} Recall;

Recall knowledge_recall(const Allocation *allocation);
// While this stays the same, so does all that is known, except what is read in place.
uint64_t knowledge_state(void);
// The generation by which every pointer in the allocation at `address` had marked its target as
// MEMORY_ESCAPED; 0 when it may hold others.
uint64_t knowledge_searched_at(uint64_t address);

// Sets flags. MEMORY_WRITTEN also means that the GPU may change the memory from now on.
void knowledge_mark(uint64_t address, unsigned flags);
// Also marks the buffers that it may be an end pointer or a one-based pointer for. Returns the
// allocation that holds it. The caller has the map's lock.
const Allocation *knowledge_mark_around_locked(uint64_t pointer, unsigned flags);
// The call that `finding` is about failed to write this buffer, or one that we cannot name.
void knowledge_missed_write(uint64_t address, unsigned finding);
void knowledge_missed_any_write(unsigned finding);
// Any buffer marked MEMORY_ESCAPED may have been written.
void knowledge_indirect_write(void);
// Anything that exists may have been written.
void knowledge_doubt_everything(void);
// For order.c: a hold has begun or ended, and a wait has covered some work.
void knowledge_note_change(void);
void knowledge_note_wait(void);

// Whether work that was queued in this generation or later may have written it.
bool knowledge_written_since(const Allocation *allocation, uint64_t generation);
// Whether nothing has overwritten a piece, and whether a launch made now is also sure to find it.
// For these three the caller has the map's lock.
bool knowledge_still_holds(const Allocation *allocation, const Piece *piece);
bool knowledge_is_current(const Allocation *allocation, const Piece *piece);
// Whether a write that is queued now will come after all earlier ones.
bool knowledge_next_write_is_in_order(const Allocation *allocation);
// Whether pinned or managed memory holds now what queued work will find in it.
bool knowledge_is_settled(const Allocation *allocation);
