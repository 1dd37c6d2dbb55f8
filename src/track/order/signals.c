// A signal cannot have run before a progress mark that is ahead of it in its stream has arrived.
#include "track/order/signals.h"

#include "base/inlining.h"
#include "base/numbers.h"
#include "track/order/progress.h"

enum { MOST_WAITING_SIGNALS = 64 };

typedef struct WaitingSignal {
  OrderPoint point;
  QueuedMark mark;
} WaitingSignal;

static WaitingSignal waiting[MOST_WAITING_SIGNALS];
static atomic_size_t waiting_count;

static bool is_presumed(OrderPoint point) {
  for (size_t i = 0; i < point_size(point); i++)
    if (!order_is_presumed(point_at(point, i))) return false;
  return true;
}

// The end of a context presumes all work, so its marks are not read afterwards.
static OUT_OF_LINE void settle_locked(void) {
  for (size_t i = waiting_count; i-- > 0;) {
    WaitingSignal *signal = &waiting[i];
    if (!is_presumed(signal->point) && !progress_mark_has_arrived(signal->mark)) continue;
    order_presume_locked(signal->point);
    clock_release(signal->point.before);
    *signal = waiting[--waiting_count];
  }
}

void signals_settle(void) {
  if (LIKELY(!waiting_count)) return;
  order_lock();
  settle_locked();
  order_unlock();
}

static void note_signalled(OrderPoint point) {
  for (size_t i = 0; i < point_size(point); i++) {
    Queue *queue = queue_at(point_at(point, i));
    queue->signalled = max_u64(queue->signalled, position_number(point_at(point, i)));
  }
  order_note_presumption_locked();
}

// A later signal behind the same mark stands for the earlier one too.
static WaitingSignal *place_for(QueuedMark mark) {
  for (WaitingSignal *signal = waiting; signal < waiting + waiting_count; signal++)
    if (signal->mark.arrived == mark.arrived && signal->mark.number == mark.number) {
      clock_release(signal->point.before);
      return signal;
    }
  if (waiting_count == MOST_WAITING_SIGNALS) settle_locked();
  return waiting_count < MOST_WAITING_SIGNALS ? &waiting[waiting_count++] : NULL;
}

// A stream can wait for an event before it has run, so that counts at once.
void signal_add(Context *context, CUstream stream, UnseenOrder unseen_order) {
  QueuedMark mark =
      unseen_order & UNSEEN_EVENT ? (QueuedMark){0} : progress_last_mark(context, stream);
  order_lock();
  OrderPoint point = order_stream_point_locked(context, stream);
  bool can_wait = mark.arrived && !context->ended && !progress_mark_has_arrived(mark);
  WaitingSignal *signal = can_wait ? place_for(mark) : NULL;
  if (signal) {
    *signal = (WaitingSignal){point, mark};
    note_signalled(point);
  } else {
    order_presume_locked(point);
    clock_release(point.before);
  }
  order_unlock();
}
