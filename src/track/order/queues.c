#include "track/order/queues.h"

#include "track/order/order.h"

Queue queues[QUEUE_SLOTS];
atomic_uint queue_slots_used;

// Threads that launch hold it briefly and often, so a waiter spins before it sleeps.
static struct {
  _Alignas(64) pthread_mutex_t mutex; // the cache line passes between threads, so it holds no more
  _Atomic uint64_t disturbances;
} lock = {.mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

static HandleSlot key_slots[4 * MOST_QUEUES], origin_slots[2 * MOST_HANDLES];
static HandleMap by_key = {.slots = key_slots, .capacity = 4 * MOST_QUEUES};
// The number of each created stream, above the stack of its creation.
static HandleMap origins = {.slots = origin_slots, .capacity = 2 * MOST_HANDLES};
static atomic_uint streams_created, threads_numbered;
static THREAD_LOCAL unsigned thread_number;

void order_lock(void) { pthread_mutex_lock(&lock.mutex); }

void order_unlock(void) {
  order_disturb_locked();
  order_unlock_undisturbed();
}

void order_unlock_undisturbed(void) { pthread_mutex_unlock(&lock.mutex); }
void order_disturb_locked(void) { count_up(&lock.disturbances); }
uint64_t order_disturbances(void) { return lock.disturbances; }

// No handle has its top bit set.
static uint64_t key_of(const Context *context, CUstream stream) {
  if (stream != CU_STREAM_PER_THREAD) return (uintptr_t)stream;
  if (!thread_number) thread_number = ++threads_numbered;
  return (uint64_t)1 << 63 | (uint64_t)context->number << 32 | thread_number;
}

Queue *queue_find_locked(const Context *context, CUstream stream) {
  if (!context && (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD) return NULL;
  if (!stream) return context->unknown_queue;
  if (stream == CU_STREAM_LEGACY) return context->legacy_queue;
  return (Queue *)(uintptr_t)handle_map_get(&by_key, key_of(context, stream));
}

static void drop_key(Queue *queue) {
  if (queue->key) handle_map_remove(&by_key, queue->key, (uintptr_t)queue);
  queue->key = 0;
}

void queue_free_locked(Queue *queue) {
  drop_key(queue);
  clock_release(queue->follows);
  queue->follows = NULL;
  queue->context = NULL;
}

static bool is_stream(const Queue *queue) { return queue->label.kind > STREAM_LEGACY; }

// Nothing that the queue holds can still be part of a race.
static bool can_be_dropped(const Queue *queue) {
  return is_stream(queue) && queue->presumed == queue->queued && !queue->first_unseen_wait;
}

static bool is_spent(const Queue *queue) {
  return !queue->key && can_be_dropped(queue) && queue->finished == queue->queued;
}

static Queue *make_locked(Context *context, CUstream stream, StreamLabel label);

static Queue *unknown_queue_locked(Context *context) {
  if (context->unknown_queue) return context->unknown_queue;
  return make_locked(context, NULL, (StreamLabel){.kind = STREAM_UNKNOWN});
}

// Every context has room for its two own queues, beyond the cap on streams.
static Queue *free_slot_locked(bool for_stream) {
  size_t streams = 0;
  Queue *unused = NULL, *droppable = NULL;
  EACH_QUEUE(queue) {
    if (queue->context && is_spent(queue)) queue_free_locked(queue);
    if (!queue->context && !unused) unused = queue;
    if (!queue->context || !is_stream(queue)) continue;
    streams++;
    if (!droppable && can_be_dropped(queue)) droppable = queue;
  }
  if (!for_stream || streams < MOST_QUEUES) {
    if (unused) return unused;
    return queue_slots_used < QUEUE_SLOTS ? &queues[queue_slots_used++] : NULL;
  }
  if (!droppable) return NULL;
  order_move_pending_locked(droppable, unknown_queue_locked(droppable->context));
  queue_free_locked(droppable);
  return droppable;
}

static Queue *make_locked(Context *context, CUstream stream, StreamLabel label) {
  Queue *queue = free_slot_locked(label.kind > STREAM_LEGACY);
  if (!queue) return NULL;
  if (!queue->queued) { // no position is 0
    queue->queued = 1;
    queue->finished = 1;
    queue->presumed = 1;
  }
  queue->context = context;
  queue->label = label;
  queue->label.device = context->device;
  queue->first_number = queue->queued + 1;
  queue->legacy_followed = queue->reported = 0;
  queue->host_wait = (Ordering){0};
  for (size_t i = 0; i < KEPT_EVENT_WAITS; i++) queue->event_waits[i] = (Ordering){0};
  if (label.kind == STREAM_UNKNOWN) {
    context->unknown_queue = queue;
  } else if (label.kind == STREAM_LEGACY) {
    context->legacy_queue = queue;
  } else {
    queue->key = key_of(context, stream);
    handle_map_put(&by_key, queue->key, (uintptr_t)queue);
  }
  return queue;
}

static StreamLabel label_of(CUstream stream) {
  if (!stream) return (StreamLabel){.kind = STREAM_UNKNOWN};
  if (stream == CU_STREAM_LEGACY) return (StreamLabel){.kind = STREAM_LEGACY};
  if (stream == CU_STREAM_PER_THREAD)
    return (StreamLabel){.kind = STREAM_PER_THREAD, .number = thread_number};
  unsigned flags = CU_STREAM_NON_BLOCKING;
  (void)ASK(stream_flags, stream, &flags);
  uint64_t origin = handle_map_get(&origins, (uintptr_t)stream);
  return (StreamLabel){.kind =
                           flags & CU_STREAM_NON_BLOCKING ? STREAM_NON_BLOCKING : STREAM_BLOCKING,
                       .number = origin >> 32,
                       .created = (StackId)origin};
}

Queue *queue_lock(Context *context, CUstream stream) {
  order_lock();
  if (!context || context->ended) return NULL;
  Queue *queue = queue_find_locked(context, stream);
  if (queue) return queue;
  order_unlock();
  StreamLabel label = label_of(stream);
  order_lock();
  if (context->ended) return NULL;
  queue = queue_find_locked(context, stream);
  if (!queue) queue = make_locked(context, stream, label);
  if (queue) return queue;
  coverage_reduce(REDUCED_ORDER_HISTORY);
  return unknown_queue_locked(context);
}

void queues_note_stream(CUstream stream, StackId created) {
  handle_map_put(&origins, (uintptr_t)stream, (uint64_t)++streams_created << 32 | created);
}

// Its work goes on, so its queue stays until that is over.
void queues_forget_stream(CUstream stream) {
  handle_map_put(&origins, (uintptr_t)stream, 0);
  order_lock();
  Queue *queue = queue_find_locked(NULL, stream);
  if (queue) drop_key(queue);
  order_unlock();
}
