// What CUDA memory is known to hold, given everything that may have changed it since.
#pragma once

#include "track/allocations.h"
#include "track/contents.h"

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

// The next run of known bytes at or after `*address` in its allocation; 0 when there is none.
uint64_t knowledge_next_run(uint64_t *address);

// Sets flags. MEMORY_WRITTEN also means that the GPU may change the memory from now on.
void knowledge_mark(uint64_t address, unsigned flags);
void knowledge_mark_locked(Allocation *allocation, unsigned flags);
// The call that `finding` is about failed to write this buffer, or one that we cannot name.
void knowledge_missed_write(uint64_t address, unsigned finding);
void knowledge_missed_any_write(unsigned finding);
// A kernel may write through pointers that it finds in memory.
void knowledge_indirect_write(void);
// An upload may hold device pointers that were not looked at.
void knowledge_hidden_pointers(void);
// Anything that exists may have been written.
void knowledge_doubt_everything(void);
// Queued host code may write pinned and managed memory at any time.
void knowledge_doubt_host_memory(void);
// Work can now wait for calls that come later, so the order of calls proves nothing.
void knowledge_doubt_order(void);

// Whether a piece still holds. The caller has the map's lock.
bool knowledge_is_current(const Allocation *allocation, const Piece *piece);
// Whether pinned or managed memory holds now what queued work will find in it.
bool knowledge_is_settled(const Allocation *allocation);
