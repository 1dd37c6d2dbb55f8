// The order of queued work, by the rules of docs/stream-order.md.
//
// Work is *finished* once a wait has certainly covered it. Until then it may still write memory, and
// work that can wait for the host (a "hold") lets later calls take effect before earlier ones.
// Work is *presumed* finished once the program may know that it is, by any means. Only work that is
// not can be part of a race. What one thread knows, all are taken to know.
#pragma once

#include "track/order/queues.h"

// Routes by which work may be ordered that we cannot follow, such as flags and host functions.
typedef uint8_t UnseenOrder;
enum {
  UNSEEN_WAIT = 1,   // it may wait for any other work
  UNSEEN_SIGNAL = 2, // it may tell anyone that it, and all before it, has finished
  UNSEEN_EVENT = 4,  // with the last: other streams may wait for that by a call that we misread
  UNSEEN_ANYTHING = UNSEEN_WAIT | UNSEEN_SIGNAL | UNSEEN_EVENT,
};

// Numbers work that the driver has accepted. `generation` is the one in which it was issued, or 0
// when it does not matter to what is known of memory. `stream` is NULL when it is not known; only a
// wait for the whole context then covers the work. 0 without a context.
Position order_add(Context *context, CUstream stream, uint64_t generation, bool may_hold);
// The same for work that also follows the last one that was given this `chain`.
Position order_add_chained(Context *context, CUstream stream, uint64_t generation, bool may_hold,
                           OrderPoint *chain);
// The same for a routine launch. Several in a row may get one position.
Position order_add_routine(Context *context, CUstream stream, uint64_t generation, bool may_hold);
void order_end_chain(OrderPoint *chain);

// What a wait covers is fixed before it starts, since other threads queue work meanwhile.
// `stream` is NULL for the whole context.
void order_before_wait(Thread *thread, Context *context, CUstream stream);
// The thread's wait has succeeded. `site` is NULL for a wait of cuwhy's, which tells the program
// nothing.
void order_after_wait(Thread *thread, const CallSite *site);
void order_end_context(Context *context);

// The work may wait for anything, by a route that we cannot follow.
void order_note_unseen_wait(Position position);
// All that has been given so far to the queue of this work.
void order_presume_queue(Position position);
// It is under way with nothing ahead of it, and takes less time than any wait of the host.
void order_presume_at_next_wait(Position position);
void order_presume_all(void);
static inline bool order_is_presumed(Position position) {
  return position_number(position) <= queue_at(position)->presumed;
}
// Rises whenever more is presumed, or has a signal behind it.
uint64_t order_presumptions(void);
// Whether the queue of this work may be waiting by a route that we cannot follow.
bool order_follows_unseen_wait(Position position);
// The same for any queue.
bool order_has_unseen_wait(void);

// Whether some hold is not known to have ended, on any stream.
bool order_is_held(void);
// Whether all work that was issued up to and in this generation has finished.
bool order_has_finished(uint64_t generation);

// What a report says of two streams.
typedef struct StreamPair {
  StreamLabel earlier, later;
  Ordering last; // that put work of the later one behind work of the earlier one
} StreamPair;

StreamPair order_describe(Position earlier, Position later);
// The same for the stream of this work and the host.
StreamLabel order_describe_stream(Position position, Ordering *last_wait);
// The later work's queue is taken to follow the earlier work, so that one missing wait is one race.
void order_note_reported(Position earlier, Position later);

// For the rest of this folder, which holds the lock.
Position order_advance_locked(Queue *queue);
void order_follow_locked(Queue *queue, OrderPoint point);
// All that the context has been given so far. The caller releases it.
OrderPoint order_context_point_locked(const Context *context);
// The same for all that the stream's next work will follow.
OrderPoint order_stream_point_locked(const Context *context, CUstream stream);
void order_note_presumption_locked(void);
void order_cover_locked(Thread *thread, OrderPoint point);
void order_presume_locked(OrderPoint point);
void order_presume_all_locked(void);
void order_note_unseen_wait_locked(Position position);
bool order_follows_unseen_wait_locked(const Queue *queue);
// Whether the queue's next work is known to come after `earlier`, or may.
bool order_follows_locked(const Queue *queue, Position earlier);
// Whether all other queues are presumed finished.
bool order_is_alone_locked(const Queue *queue);
uint64_t order_next_sequence_locked(void);
// For a queue that passes to another stream, whose waits say nothing of the work that it has.
void order_move_pending_locked(Queue *from, Queue *to);
