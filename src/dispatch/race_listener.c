// Looks for races between streams, and between a stream and the host.
#include "base/inlining.h"
#include "base/numbers.h"
#include "base/options.h"
#include "check/order/download_target.h"
#include "check/order/graph_race.h"
#include "check/order/stream_race.h"
#include "check/order/unseen_order.h"
#include "check/order/upload_source.h"
#include "dispatch/listener.h"
#include "track/order/signals.h"

// Of the history when this thread's signal was about to be queued, or 0.
static THREAD_LOCAL uint64_t sequence_before_signal;

static void before_call(Operation *operation) {
  sequence_before_signal = 0;
  download_targets_before_call(operation->thread);
}

// Another thread may get the signal, and act on it, before the call has returned.
static void before_work(Operation *operation) {
  before_call(operation);
  if (!(operation->unseen_order & UNSEEN_SIGNAL)) return;
  sequence_before_signal = history_sequence();
  signal_add(operation->context ? operation->context : context_current(), operation->stream,
             operation->unseen_order);
  upload_sources_settle();
}

static void note_unseen_wait(Operation *operation) {
  if (operation->unseen_order & UNSEEN_WAIT) order_note_unseen_wait(operation->position);
}

static void note_signal(Operation *operation) {
  if (operation->unseen_order & UNSEEN_SIGNAL)
    signal_add(operation->context, operation->stream, operation->unseen_order);
}

static void check(const Operation *operation, QueuedWork *work, bool is_over) {
  HistorySearch search;
  search.position = operation->position;
  search.last_sequence = operation->unseen_order & UNSEEN_SIGNAL ? sequence_before_signal : 0;
  search.is_over = is_over;
  if (search.position) check_stream_race(&search, work, operation->site);
}

static void before_kernel(Operation *operation) {
  operation->unseen_order |= unseen_order_of_launch(&operation->launch.launch);
  before_work(operation);
}

// Routine launches share positions. An equal launch at the same one is in the history already, where
// all work that has come since has met it.
static bool is_repeat(const Operation *operation, const QueuedWork *work) {
  uint64_t key = hash_mix(hash_mix(work->signature, operation->position), generation_now());
  uint64_t *slot = &operation->thread->in_history[work->signature % LAUNCHES_IN_HISTORY];
  if (*slot == key) return true;
  *slot = key;
  return false;
}

static OUT_OF_LINE void check_kernel(const Operation *operation) {
  QueuedWork work;
  work_describe_kernel(&work, &operation->launch.launch, operation->launch.seen.reads_memory);
  if (!is_repeat(operation, &work)) check(operation, &work, false);
}

void race_check_kernel(const Operation *operation) {
  if (!history_leaves_out(operation->position) && !operation->launch.is_opaque)
    check_kernel(operation);
}

static void after_kernel(Operation *operation) {
  note_unseen_wait(operation);
  race_check_kernel(operation);
  note_signal(operation);
}

static void before_graph(Operation *operation) {
  Graph *graph = graph_acquire(operation->launch.launch.graph);
  if (graph) check_graph_order(graph, operation);
  operation->unseen_order = graph ? graph->queued.unseen_order : UNSEEN_ANYTHING;
  graph_release(graph);
  before_work(operation);
}

// True when the target is watched.
static bool watch_host_ends(const Operation *operation, const Copy *copy) {
  bool is_node = operation->kind == OPERATION_GRAPH;
  upload_source_watch(copy, operation->position, is_node);
  return options.deep &&
         download_target_watch(operation->thread, copy, operation->position, is_node);
}

static void after_graph(Operation *operation) {
  Graph *graph = graph_acquire(operation->launch.launch.graph);
  QueuedWork *work = graph && operation->position ? graph->queued.work : NULL;
  note_unseen_wait(operation);
  if (!history_leaves_out(operation->position) && work) check(operation, work, false);
  bool watches = work && graph->queued.copies_host_memory && !operation->unseen_order;
  for (size_t i = 0; watches && i < work->node_count; i++)
    if (work->nodes[i]->kind == QUEUED_COPY) watch_host_ends(operation, &work->nodes[i]->copy);
  note_signal(operation);
  graph_release(graph);
}

static bool may_set_flag(const CopyOperation *copies) {
  for (size_t i = 0; i < copies->count; i++)
    if (copies->all[i].asynchronous && copy_may_set_flag(&copies->all[i])) return true;
  return false;
}

// A watchpoint tells whether the flag is polled, but only by the thread that has it.
static bool can_see_polls(const CopyOperation *copies) {
  return options.deep && copies->count == 1 && threads_has_only_one();
}

static void before_copy(Operation *operation) {
  if (!can_see_polls(&operation->copy) && may_set_flag(&operation->copy))
    operation->unseen_order = UNSEEN_SIGNAL;
  before_work(operation);
  for (size_t i = 0; i < operation->copy.count; i++)
    upload_sources_before_copy(&operation->copy.all[i]);
}

static void check_copy(const Operation *operation, const Copy *copy, bool is_over) {
  QueuedWork work;
  work_describe_copy(&work, copy, false);
  check(operation, &work, is_over);
}

// The driver sends so few bytes along with the call, and has not been seen to deliver them late.
static bool arrives_at_once(const CopyOperation *copies) {
  enum { INLINE_BYTES = 64 << 10 };
  const Copy *copy = copies->all;
  return copies->wait == COPY_WAITS_FOR_STREAM && copy_bytes(copy) <= INLINE_BYTES;
}

static void after_copy(Operation *operation) {
  const CopyOperation *copies = &operation->copy;
  bool is_over = copies->wait == COPY_COMPLETES || copies->wait == COPY_LIKELY_COMPLETES ||
                 arrives_at_once(copies);
  bool is_watched = false, orders_devices = !copies->count;
  for (size_t i = 0; i < copies->count; i++)
    orders_devices |= copy_orders_devices(&copies->all[i], operation->context);
  if (orders_devices) {
    order_presume_all();
    return;
  }
  bool is_listed = !history_leaves_out(operation->position);
  for (const Copy *copy = copies->all; copy < copies->all + copies->count; copy++) {
    if (is_listed) check_copy(operation, copy, is_over);
    bool is_pending = copy->asynchronous && !is_over && !operation->unseen_order;
    if (is_pending && operation->position) is_watched = watch_host_ends(operation, copy);
  }
  if (can_see_polls(copies) && !is_watched && may_set_flag(copies))
    operation->unseen_order = UNSEEN_SIGNAL;
  if (copies->wait == COPY_WAITS_FOR_STREAM) order_presume_at_next_wait(operation->position);
  if (is_over)
    order_presume_queue(operation->position);
  else
    note_signal(operation);
}

static void after_other_work(Operation *operation) {
  if (operation->work.writes_anywhere) upload_sources_forget_all();
  note_unseen_wait(operation);
  note_signal(operation);
}

static void after_allocation(Operation *operation) {
  QueuedWork work;
  if (!operation->position || history_leaves_out(operation->position)) return;
  work_describe_allocation(&work, QUEUED_ALLOCATION, &operation->allocation.record,
                           operation->site);
  check(operation, &work, false);
}

// Any free but one of pooled memory waits for the device.
static void before_free(Operation *operation) {
  Allocation buffer;
  QueuedWork work;
  before_call(operation);
  bool is_known = allocation_find(operation->release.address, &buffer) &&
                  buffer.start == operation->release.address;
  if (is_known && operation->release.releaser == RELEASE_REGISTERED)
    check_unregistered_source(buffer.start, operation->site);
  if (is_known && operation->stream) {
    work_describe_allocation(&work, QUEUED_FREE, &buffer, operation->site);
    check(operation, &work, true);
  }
  bool is_pooled = is_known && (buffer.kind == MEMORY_POOLED || buffer.flags & MEMORY_IN_POOL);
  if (!operation->stream && !is_pooled) order_presume_all();
  upload_sources_settle();
  if (is_known) history_forget_buffer(buffer.start);
}

// An unload waits for the device, and the history must not lead to its kernels afterwards.
static void after_unload(Operation *operation) {
  (void)operation;
  order_presume_all();
}

static void note_ipc(Operation *operation) {
  (void)operation;
  unseen_order_note_ipc();
}

static HOT_PATH void after_call(void) {
  signals_settle();
  if (options.deep) download_targets_after_call(thread_self());
  upload_sources_settle();
}

const Listener race_listener = {
    .option = &options.checks[CHECK_STREAM_RACE].on,
    .poll = after_call,
    .has_routine = true,
    .steps = {
        [OPERATION_KERNEL] = {[PHASE_BEFORE] = before_kernel, [PHASE_SUCCEEDED] = after_kernel},
        [OPERATION_GRAPH] = {[PHASE_BEFORE] = before_graph, [PHASE_SUCCEEDED] = after_graph},
        [OPERATION_COPY] = {[PHASE_BEFORE] = before_copy, [PHASE_SUCCEEDED] = after_copy},
        [OPERATION_OTHER_WORK] =
            {[PHASE_BEFORE] = before_work, [PHASE_SUCCEEDED] = after_other_work},
        [OPERATION_ALLOCATE] = {[PHASE_SUCCEEDED] = after_allocation},
        [OPERATION_IMPORT] = {[PHASE_SUCCEEDED] = note_ipc},
        [OPERATION_EXPORT] = {[PHASE_BEFORE] = note_ipc},
        [OPERATION_FREE] = {[PHASE_BEFORE] = before_free},
        [OPERATION_WAIT] = {[PHASE_BEFORE] = before_call},
        [OPERATION_STREAM_QUERY] = {[PHASE_BEFORE] = before_call},
        [OPERATION_EVENT_WAIT] = {[PHASE_BEFORE] = before_call},
        [OPERATION_UNLOAD] = {[PHASE_SUCCEEDED] = after_unload},
    }};
