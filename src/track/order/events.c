#include "track/order/events.h"

#include <stdlib.h>

typedef struct EventRecord {
  OrderPoint point;
  CallSite site;
  bool is_recorded;
  bool is_shared;
  bool is_unknown; // it stands for work that has no queue of its own
} EventRecord;

static HandleSlot slots[2 * MOST_HANDLES];
static HandleMap events = {.slots = slots, .capacity = 2 * MOST_HANDLES};
static bool has_lost_an_event;

static EventRecord *find_or_add_locked(CUevent event) {
  EventRecord *record = handle_map_pointer(&events, event);
  if (record || !event) return record;
  record = calloc(1, sizeof *record);
  if (record && handle_map_put(&events, (uintptr_t)event, (uintptr_t)record)) return record;
  free(record);
  has_lost_an_event = true;
  coverage_reduce(REDUCED_HANDLES);
  return NULL;
}

// Whether a wait for it may be a wait for any work.
static bool is_unseen(const EventRecord *record) {
  return record ? record->is_shared || record->is_unknown : has_lost_an_event;
}

static void set_point_locked(EventRecord *record, const Queue *queue, bool is_whole_context) {
  if (is_whole_context) {
    OrderPoint point = order_context_point_locked(queue->context);
    point_assign(&record->point, point);
    clock_release(point.before);
    return;
  }
  record->is_unknown = queue->label.kind == STREAM_UNKNOWN;
  if (!record->is_unknown) point_assign(&record->point, queue_point(queue));
}

void event_record(CUevent event, Context *context, CUstream stream, const CallSite *site) {
  Queue *queue = queue_lock(context, stream);
  if (queue && stream) order_advance_locked(queue);
  EventRecord *record = find_or_add_locked(event);
  if (record) {
    point_assign(&record->point, (OrderPoint){0});
    record->site = *site;
    record->is_recorded = true;
    record->is_unknown = false;
    if (queue) set_point_locked(record, queue, !stream);
    if (record->is_shared) order_presume_locked(record->point);
  }
  order_unlock();
}

static void note_event_wait(Queue *queue, const EventRecord *record, const CallSite *site) {
  Ordering wait = {ORDERING_UNRECORDED_EVENT, order_next_sequence_locked(), *site, .source = 0};
  if (record && record->is_recorded) {
    if (!record->point.last) return;
    wait.kind = ORDERING_EVENT;
    wait.recorded = record->site;
    wait.source = record->point.last;
  }
  Ordering *oldest = queue->event_waits;
  for (Ordering *kept = queue->event_waits; kept < queue->event_waits + KEPT_EVENT_WAITS; kept++) {
    if (kept->kind == wait.kind && position_slot(kept->source) == position_slot(wait.source)) {
      oldest = kept;
      break;
    }
    if (kept->sequence < oldest->sequence) oldest = kept;
  }
  *oldest = wait;
}

// A queue for unknown streams has no order to follow, so what the event stands for is given up.
void event_await(CUevent event, Context *context, CUstream stream, const CallSite *site) {
  Queue *queue = queue_lock(stream || !context ? context : context->owner, stream);
  const EventRecord *record = handle_map_pointer(&events, event);
  OrderPoint point = record ? record->point : (OrderPoint){0};
  if (!queue || queue->label.kind == STREAM_UNKNOWN) order_presume_locked(point);
  if (queue) {
    Position position = order_advance_locked(queue);
    order_follow_locked(queue, point);
    bool is_unknown = queue->label.kind == STREAM_UNKNOWN;
    if (is_unseen(record) || (is_unknown && order_follows_unseen_wait_locked(queue)))
      order_note_unseen_wait_locked(position);
    else
      note_event_wait(queue, record, site);
  }
  order_unlock();
}

void event_before_wait(Thread *thread, CUevent event) {
  order_lock();
  const EventRecord *record = handle_map_pointer(&events, event);
  order_cover_locked(thread, record && !record->is_shared ? record->point : (OrderPoint){0});
  thread->wait.may_cover_anything = is_unseen(record);
  order_unlock();
}

void event_share(CUevent event) {
  order_lock();
  EventRecord *record = find_or_add_locked(event);
  if (record) {
    record->is_shared = true;
    order_presume_locked(record->point);
  }
  order_unlock();
}

void event_forget(const void *event) {
  if (!handle_map_pointer(&events, event)) return;
  order_lock();
  EventRecord *record = handle_map_pointer(&events, event);
  if (record) {
    handle_map_put(&events, (uintptr_t)event, 0);
    clock_release(record->point.before);
  }
  order_unlock();
  free(record);
}
