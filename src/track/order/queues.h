// A queue for each stream that is in use: how much work it was given, and how much of that is over.
#pragma once

#include "track/order/clock.h"
#include "track/process/contexts.h"

typedef enum StreamKind {
  STREAM_UNKNOWN, // a context's work on streams that are not known, or are past the cap
  STREAM_LEGACY,
  STREAM_PER_THREAD,
  STREAM_BLOCKING,
  STREAM_NON_BLOCKING,
} StreamKind;

// What a report says of a stream.
typedef struct StreamLabel {
  StreamKind kind;
  unsigned number; // from 1, among the created streams or the threads; 0 when it is not known
  StackId created;
  CUdevice device;
} StreamLabel;

typedef enum OrderingKind {
  ORDERING_NONE,
  ORDERING_HOST_WAIT,
  ORDERING_EVENT,
  ORDERING_UNRECORDED_EVENT, // a wait for it orders nothing
  ORDERING_INDIRECT,         // through other streams, or by a wait that is forgotten
} OrderingKind;

// A call that ordered work, kept for reports.
typedef struct Ordering {
  OrderingKind kind;
  uint64_t sequence;
  CallSite site, recorded; // the wait, and the record of its event
  Position source;         // of that record
} Ordering;

enum { KEPT_EVENT_WAITS = 4 };

// Numbers go on rising when a slot passes to another stream, so a position is never ambiguous.
typedef struct Queue {
  uint64_t queued;
  _Atomic uint64_t finished;  // certainly
  _Atomic uint64_t presumed;  // the program may know that this much has finished
  _Atomic uint64_t signalled; // this much has a signal behind it, which may not have run
  VectorClock *follows;       // what its next work comes after, on other queues
  Context *context;           // NULL for a free slot
  uint64_t key;               // of its stream; 0 once that is destroyed
  StreamLabel label;
  uint64_t last_writer, last_hold;
  _Atomic uint64_t pending_since; // the generation of its oldest unfinished writer, or 0
  uint64_t first_unseen_wait, last_unseen_wait; // that are unfinished, or 0
  uint64_t legacy_followed;                     // the legacy stream's number when last joined
  uint64_t first_number;                        // of this stream
  Position reported;                            // a race with this work has been reported
  Ordering host_wait, event_waits[KEPT_EVENT_WAITS];
} Queue;

extern Queue queues[QUEUE_SLOTS];
extern atomic_uint queue_slots_used;

// One lock guards the queues, the clocks, the events and the history. No driver call is made under it.
void order_lock(void);
// Counts as a disturbance: the holder may have ordered work, or taken a position to wait for.
void order_unlock(void);
// For a holder that has done neither, or has called order_disturb_locked().
void order_unlock_undisturbed(void);
void order_disturb_locked(void);
uint64_t order_disturbances(void);

// Takes the lock, and makes the queue if need be. `stream` is NULL when it is not known. NULL
// without a live context.
Queue *queue_lock(Context *context, CUstream stream);
// Asks the driver nothing, and needs no context for a created stream. NULL when there is none.
Queue *queue_find_locked(const Context *context, CUstream stream);
void queue_free_locked(Queue *queue);

void queues_note_stream(CUstream stream, StackId created);
void queues_forget_stream(CUstream stream);

static inline unsigned queue_slot(const Queue *queue) { return (unsigned)(queue - queues); }
static inline Queue *queue_at(Position position) { return &queues[position_slot(position)]; }
static inline Position queue_last(const Queue *queue) {
  return position_of(queue_slot(queue), queue->queued);
}
static inline OrderPoint queue_point(const Queue *queue) {
  return (OrderPoint){queue_last(queue), queue->follows};
}
// Whether it and the legacy default stream wait for each other.
static inline bool queue_is_blocking(const Queue *queue) {
  return queue->label.kind == STREAM_PER_THREAD || queue->label.kind == STREAM_BLOCKING;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that it declares
#define EACH_QUEUE(queue) for (Queue *queue = queues; queue < queues + queue_slots_used; queue++)
