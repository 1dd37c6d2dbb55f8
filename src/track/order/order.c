#include "track/order/order.h"

#include "base/inlining.h"
#include "base/numbers.h"
#include "track/memory/knowledge.h"

static atomic_uint held_queues, unpresumed_queues; // changed only under the lock
static atomic_uint queues_in_unseen_wait;
static _Atomic uint64_t presumptions;
static uint64_t sequence;
static _Atomic Position over_at_next_wait;

uint64_t order_next_sequence_locked(void) { return ++sequence; }
uint64_t order_presumptions(void) { return presumptions; }
void order_note_presumption_locked(void) { presumptions++; }
bool order_is_held(void) { return held_queues; }
bool order_has_unseen_wait(void) { return queues_in_unseen_wait; }

static void presume(Position position) {
  Queue *queue = queue_at(position);
  if (order_is_presumed(position)) return;
  queue->presumed = position_number(position);
  if (queue->presumed == queue->queued) unpresumed_queues--;
  presumptions++;
}

void order_presume_locked(OrderPoint point) {
  for (size_t i = 0; i < point_size(point); i++) presume(point_at(point, i));
}

void order_presume_all_locked(void) {
  EACH_QUEUE(queue) {
    if (!unpresumed_queues) return;
    presume(queue_last(queue));
  }
}

void order_presume_all(void) {
  if (!unpresumed_queues) return;
  order_lock();
  order_presume_all_locked();
  order_unlock();
}

static bool is_pending(Position position) {
  return position_number(position) > queue_at(position)->finished || !order_is_presumed(position);
}

// Without room for a clock its order is lost, so none of the work so far may count as unordered.
static bool end_clock(VectorClock **clock) {
  if (clock_end(is_pending, clock)) return true;
  order_presume_all_locked();
  coverage_reduce(REDUCED_ORDER_HISTORY);
  return false;
}

// Joins the points that were added to the clock in the making.
static void follow_added(Queue *queue) {
  VectorClock *joined;
  clock_add((OrderPoint){0, queue->follows});
  bool has_room = end_clock(&joined);
  clock_release(queue->follows);
  queue->follows = joined;
  if (!has_room && queues_in_unseen_wait) order_note_unseen_wait_locked(queue_last(queue));
}

static bool has_seen(const Queue *queue, Position position) {
  if (queue_at(position) == queue || !is_pending(position)) return true;
  return clock_number(queue->follows, position_slot(position)) >= position_number(position);
}

void order_follow_locked(Queue *queue, OrderPoint point) {
  if (point.last ? has_seen(queue, point.last) : !point.before) return;
  clock_add(point);
  follow_added(queue);
}

static void add_blocking_queues(const Context *context) {
  EACH_QUEUE(queue) {
    if (queue->context == context && queue_is_blocking(queue) && is_pending(queue_last(queue)))
      clock_add(queue_point(queue));
  }
}

static void apply_legacy_rule(Queue *queue) {
  Context *context = queue->context;
  const Queue *legacy = context->legacy_queue;
  if (queue == legacy && context->has_blocking_work) {
    context->has_blocking_work = false;
    add_blocking_queues(context);
    follow_added(queue);
  }
  if (!queue_is_blocking(queue)) return;
  context->has_blocking_work = true;
  if (!legacy || queue->legacy_followed == legacy->queued) return;
  queue->legacy_followed = legacy->queued;
  order_follow_locked(queue, queue_point(legacy));
}

Position order_advance_locked(Queue *queue) {
  if (queue->presumed == queue->queued) unpresumed_queues++;
  queue->queued++;
  apply_legacy_rule(queue);
  return queue_last(queue);
}

static bool is_held(const Queue *queue) { return queue->last_hold > queue->finished; }

static Position add_locked(Queue *queue, uint64_t generation, bool may_hold) {
  Position position = order_advance_locked(queue);
  if (generation) {
    queue->last_writer = queue->queued;
    if (!queue->pending_since || queue->pending_since > generation)
      queue->pending_since = generation;
  }
  if (may_hold && !is_held(queue)) {
    held_queues++;
    knowledge_note_change();
  }
  if (may_hold) queue->last_hold = queue->queued;
  return position;
}

// `queue` may be NULL.
static Position add_chained_locked(Queue *queue, uint64_t generation, bool may_hold,
                                   OrderPoint *chain) {
  Position position = queue ? add_locked(queue, generation, may_hold) : 0;
  if (!queue || queue->label.kind == STREAM_UNKNOWN) {
    order_presume_all_locked(); // it may have ordered anything
  } else if (chain) {
    order_follow_locked(queue, *chain);
    point_assign(chain, queue_point(queue));
  }
  return position;
}

Position order_add_chained(Context *context, CUstream stream, uint64_t generation, bool may_hold,
                           OrderPoint *chain) {
  Position position = add_chained_locked(queue_lock(context, stream), generation, may_hold, chain);
  order_unlock();
  return position;
}

Position order_add(Context *context, CUstream stream, uint64_t generation, bool may_hold) {
  return order_add_chained(context, stream, generation, may_hold, NULL);
}

// This thread's last routine launch that got a position of its own.
static THREAD_LOCAL struct {
  uint64_t disturbances;
  const Context *context;
  CUstream stream;
  bool may_hold;
  bool was_undisturbed; // otherwise a look at the lock would only take its line from other threads
  Position position;
} last_routine;

// Whether new work on the queue changes nothing for any other.
static bool is_independent(const Queue *queue) {
  if (queue_is_blocking(queue)) return queue->context->has_blocking_work;
  return queue->label.kind == STREAM_NON_BLOCKING;
}

static OUT_OF_LINE void add_routine(Context *context, CUstream stream, uint64_t generation,
                                    bool may_hold) {
  Queue *queue = queue_lock(context, stream);
  last_routine.was_undisturbed = order_disturbances() == last_routine.disturbances;
  if (!queue || !is_independent(queue)) order_disturb_locked();
  last_routine.position = add_chained_locked(queue, generation, may_hold, NULL);
  last_routine.disturbances = order_disturbances();
  last_routine.context = context;
  last_routine.stream = stream;
  last_routine.may_hold = may_hold;
  order_unlock_undisturbed();
}

// Without a disturbance, all that will ever cover or follow the last launch does the same for this
// one, which the driver has by now.
Position order_add_routine(Context *context, CUstream stream, uint64_t generation, bool may_hold) {
  bool shares_position = last_routine.was_undisturbed &&
                         last_routine.disturbances == order_disturbances() &&
                         last_routine.context == context && last_routine.stream == stream &&
                         (last_routine.may_hold || !may_hold);
  if (UNLIKELY(!shares_position)) add_routine(context, stream, generation, may_hold);
  return last_routine.position;
}

void order_end_chain(OrderPoint *chain) {
  order_lock();
  point_assign(chain, (OrderPoint){0});
  order_unlock();
}

// What it waited for is unknown, so it may have been any work that has been queued.
static void end_unseen_waits(Queue *queue) {
  if (!queue->first_unseen_wait || queue->finished < queue->first_unseen_wait) return;
  order_presume_all_locked();
  queue->first_unseen_wait = queue->finished + 1;
  if (queue->finished < queue->last_unseen_wait) return;
  queue->first_unseen_wait = 0;
  queues_in_unseen_wait--;
}

static bool finish(Position position) {
  Queue *queue = queue_at(position);
  if (position_number(position) <= queue->finished) return false;
  bool was_held = is_held(queue);
  queue->finished = position_number(position);
  if (queue->finished >= queue->last_writer) queue->pending_since = 0;
  if (was_held && !is_held(queue)) {
    held_queues--;
    knowledge_note_change();
  }
  end_unseen_waits(queue);
  return true;
}

void order_move_pending_locked(Queue *from, Queue *to) {
  if (to && from->pending_since) presume(add_locked(to, from->pending_since, is_held(from)));
  finish(queue_last(from));
}

void order_note_unseen_wait_locked(Position position) {
  Queue *queue = queue_at(position);
  uint64_t number = position_number(position);
  if (!position) return;
  if (!queue->first_unseen_wait) queues_in_unseen_wait++;
  if (!queue->first_unseen_wait || number < queue->first_unseen_wait)
    queue->first_unseen_wait = number;
  queue->last_unseen_wait = max_u64(queue->last_unseen_wait, number);
  end_unseen_waits(queue); // another thread may have waited for it already
}

void order_note_unseen_wait(Position position) {
  order_lock();
  order_note_unseen_wait_locked(position);
  order_unlock();
}

bool order_follows_unseen_wait_locked(const Queue *queue) {
  if (!queues_in_unseen_wait || !queue->context) return false;
  const Queue *unknown = queue->context->owner->unknown_queue;
  if (unknown && unknown->first_unseen_wait) return true;
  OrderPoint point = queue_point(queue);
  for (size_t i = 0; i < point_size(point); i++) {
    uint64_t first = queue_at(point_at(point, i))->first_unseen_wait;
    if (first && first <= position_number(point_at(point, i))) return true;
  }
  return false;
}

bool order_follows_unseen_wait(Position position) {
  order_lock();
  bool follows = order_follows_unseen_wait_locked(queue_at(position));
  order_unlock();
  return follows;
}

// A primary context's work includes that of its green ones.
static bool belongs_to(const Queue *queue, const Context *context) {
  return queue->context && (queue->context == context || queue->context->owner == context);
}

OrderPoint order_context_point_locked(const Context *context) {
  OrderPoint point = {0};
  EACH_QUEUE(queue) {
    if (belongs_to(queue, context) && is_pending(queue_last(queue))) clock_add(queue_point(queue));
  }
  end_clock(&point.before);
  return point;
}

void order_cover_locked(Thread *thread, OrderPoint point) {
  point_assign(&thread->wait.covered, point);
  point_assign(&thread->wait.likely_covered, (OrderPoint){0});
  thread->wait.context = NULL;
  thread->wait.may_cover_anything = false;
}

// A wait for the legacy stream covers the blocking streams. The caller releases the result.
static OrderPoint legacy_point(const Queue *legacy) {
  OrderPoint point = {0};
  if (!legacy->context->has_blocking_work) {
    point_assign(&point, queue_point(legacy));
    return point;
  }
  clock_add(queue_point(legacy));
  add_blocking_queues(legacy->context);
  end_clock(&point.before);
  return point;
}

// The manual has blocking streams wait for the legacy one, but is silent on one with no later work.
static OrderPoint likely_covered_with(const Queue *queue) {
  const Queue *legacy = queue_is_blocking(queue) ? queue->context->legacy_queue : NULL;
  return legacy ? queue_point(legacy) : (OrderPoint){0};
}

static void cover_and_release(Thread *thread, OrderPoint point) {
  order_cover_locked(thread, point);
  clock_release(point.before);
}

static void cover_stream(Thread *thread, const Queue *queue) {
  if (!queue || queue->label.kind == STREAM_UNKNOWN) {
    order_cover_locked(thread, (OrderPoint){0});
    thread->wait.may_cover_anything = true;
  } else if (queue->label.kind == STREAM_LEGACY) {
    cover_and_release(thread, legacy_point(queue));
  } else {
    order_cover_locked(thread, queue_point(queue));
    point_assign(&thread->wait.likely_covered, likely_covered_with(queue));
  }
}

void order_before_wait(Thread *thread, Context *context, CUstream stream) {
  if (context && !stream) {
    order_lock();
    cover_and_release(thread, order_context_point_locked(context));
    thread->wait.context = context;
  } else {
    cover_stream(thread, queue_lock(context, stream));
  }
  order_unlock();
}

static void presume_covered(const ThreadWait *wait, const CallSite *site) {
  Ordering ordering = {ORDERING_HOST_WAIT, ++sequence, *site, .source = 0};
  for (size_t i = 0; i < point_size(wait->covered); i++) {
    Position position = point_at(wait->covered, i);
    Queue *queue = queue_at(position);
    if (position_number(position) >= queue->first_number) queue->host_wait = ordering;
  }
  if (wait->context) {
    wait->context->last_wait = *site;
    wait->context->last_wait_sequence = sequence;
  }
  order_presume_locked(wait->covered);
  order_presume_locked(wait->likely_covered);
  presume(over_at_next_wait);
  if (wait->may_cover_anything) order_presume_all_locked();
}

void order_after_wait(Thread *thread, const CallSite *site) {
  bool has_finished_some = false;
  order_lock();
  OrderPoint covered = thread->wait.covered;
  for (size_t i = 0; i < point_size(covered); i++)
    has_finished_some |= finish(point_at(covered, i));
  if (site) presume_covered(&thread->wait, site);
  order_cover_locked(thread, (OrderPoint){0});
  order_unlock();
  if (has_finished_some) knowledge_note_wait();
}

// A stream without a queue may be a blocking one.
OrderPoint order_stream_point_locked(const Context *context, CUstream stream) {
  const Queue *queue = queue_find_locked(context, stream);
  const Queue *legacy = context ? context->legacy_queue : NULL;
  OrderPoint point = {0};
  if (queue) clock_add(queue_point(queue));
  if (legacy && (!queue || queue_is_blocking(queue))) clock_add(queue_point(legacy));
  if (context && stream == CU_STREAM_LEGACY && context->has_blocking_work)
    add_blocking_queues(context);
  end_clock(&point.before);
  return point;
}

// The call that queued the next such work has waited, so one is enough.
void order_presume_at_next_wait(Position position) { over_at_next_wait = position; }

void order_presume_queue(Position position) {
  order_lock();
  if (position) order_presume_locked(queue_point(queue_at(position)));
  order_unlock();
}

// Work in other contexts may have waited for this one's, so all of it is presumed finished.
void order_end_context(Context *context) {
  order_lock();
  order_presume_all_locked();
  EACH_QUEUE(queue) {
    if (queue->context != context) continue;
    finish(queue_last(queue));
    queue_free_locked(queue);
  }
  context->legacy_queue = context->unknown_queue = NULL;
  order_unlock();
}

bool order_has_finished(uint64_t generation) {
  EACH_QUEUE(queue) {
    uint64_t since = queue->pending_since;
    if (since && since <= generation) return false;
  }
  return true;
}

bool order_follows_locked(const Queue *queue, Position earlier) {
  unsigned slot = position_slot(earlier);
  if (slot == queue_slot(queue) || order_is_presumed(earlier)) return true;
  if (slot == position_slot(queue->reported) && earlier <= queue->reported) return true;
  return clock_number(queue->follows, slot) >= position_number(earlier);
}

bool order_is_alone_locked(const Queue *queue) {
  return unpresumed_queues == (queue->presumed == queue->queued ? 0 : 1);
}

void order_note_reported(Position earlier, Position later) {
  order_lock();
  queue_at(later)->reported = earlier;
  order_unlock();
}

static void keep_later(Ordering *kept, const Ordering *other) {
  if (other->sequence > kept->sequence) *kept = *other;
}

static Ordering last_host_wait(const Queue *queue) {
  Ordering last = queue->host_wait;
  const Context *context = queue->context;
  if (context)
    keep_later(&last, &(Ordering){ORDERING_HOST_WAIT, context->last_wait_sequence,
                                  context->last_wait, .source = 0});
  return last;
}

StreamLabel order_describe_stream(Position position, Ordering *last_wait) {
  order_lock();
  StreamLabel label = queue_at(position)->label;
  *last_wait = last_host_wait(queue_at(position));
  order_unlock();
  return label;
}

static Ordering last_ordering(const Queue *earlier, const Queue *later) {
  Ordering last = last_host_wait(earlier);
  uint64_t explained = max_u64(earlier->presumed, earlier->first_number - 1);
  for (const Ordering *wait = later->event_waits; wait < later->event_waits + KEPT_EVENT_WAITS;
       wait++) {
    bool is_from_earlier = wait->kind == ORDERING_EVENT && queue_at(wait->source) == earlier &&
                           position_number(wait->source) >= earlier->first_number;
    if (is_from_earlier) explained = max_u64(explained, position_number(wait->source));
    if (is_from_earlier || wait->kind == ORDERING_UNRECORDED_EVENT) keep_later(&last, wait);
  }
  bool is_indirect = clock_number(later->follows, queue_slot(earlier)) > explained;
  return is_indirect ? (Ordering){.kind = ORDERING_INDIRECT} : last;
}

StreamPair order_describe(Position earlier, Position later) {
  order_lock();
  StreamPair pair = {queue_at(earlier)->label, queue_at(later)->label,
                     last_ordering(queue_at(earlier), queue_at(later))};
  order_unlock();
  return pair;
}
