#include "track/order/progress.h"

#include "base/allowance.h"
#include "base/inlining.h"
#include "base/numbers.h"

enum { MARKS_UNTRIED, MARKS_TRIED };
enum {
  RARE_LAUNCHES = 4,   // a kernel's first launches are always marked
  MARKED_REPEATS = 16, // after these, a run of one launch is as good as named
  MARK_EVERY = 512,    // keeps a range of candidates inside the log of launches
  MANY_LAUNCHES = 8,
  POOR_MARK_PRICE = 4,
};

// A mark costs the host about as much as a launch, so after the first ones they are spaced out.
static Allowance marks = {.start = 16384, .most_saved = 64, .ns_a_unit = 500000};

static OUT_OF_LINE void mark(Context *context, StreamState *stream_state, CUstream stream) {
  uint32_t number = stream_state->issued;
  if (!context->marks || number == stream_state->marked) return;
  CUdeviceptr slot =
      context->marks_on_device + sizeof number * (size_t)(stream_state - context->stream_states);
  if (ASK(write_value, stream, slot, number, 0) == CUDA_SUCCESS) stream_state->marked = number;
}

static SELDOM void make_marks(Context *context) {
  if (atomic_exchange(&context->marks_state, MARKS_TRIED) == MARKS_UNTRIED)
    context->marks = driver_share_memory(MARKS_BYTES, &context->marks_on_device);
}

static bool reached(uint32_t done, uint32_t number) { return (int32_t)(done - number) >= 0; }

static uint32_t last_known_done(const Context *context, const StreamState *stream_state) {
  _Atomic uint32_t *slots = context->marks;
  uint32_t waited = stream_state->waited,
           arrived = slots ? slots[stream_state - context->stream_states] : waited;
  return reached(arrived, waited) ? arrived : waited;
}

// While the GPU keeps up, the host's time is the program's. And behind many launches, a mark names
// none of them exactly.
static void mark_and_pay(const Launch *launch) {
  StreamState *stream_state = launch->stream_state;
  uint32_t marked = stream_state->marked;
  bool is_poor_value = launch->number_in_stream - marked >= MANY_LAUNCHES &&
                       reached(last_known_done(launch->context, stream_state), marked);
  allowance_spend(&marks, is_poor_value ? POOR_MARK_PRICE : 1);
  mark(launch->context, stream_state, launch->stream);
}

bool progress_needs_exact_marks(const Kernel *kernel) {
  return kernel && (kernel->traced || kernel->launches <= RARE_LAUNCHES);
}

void progress_before_launch(Launch *launch) {
  Context *context = launch->context;
  if (context->marks_state == MARKS_UNTRIED) make_marks(context);
  StreamState *stream_state = launch->stream_state;
  if (!stream_state) return;
  uint64_t place =
      hash_mix((uintptr_t)launch->kernel ^ (uintptr_t)launch->graph, launch->site.stack);
  bool repeat = place == atomic_load_explicit(&stream_state->last_place, memory_order_relaxed);
  bool ends_a_run = !repeat && stream_state->repeats >= MARKED_REPEATS;
  atomic_store_explicit(&stream_state->repeats, repeat ? stream_state->repeats + 1 : 0,
                        memory_order_relaxed);
  atomic_store_explicit(&stream_state->last_place, place, memory_order_relaxed);

  Kernel *previous = stream_state->last_kernel;
  atomic_store_explicit(&stream_state->last_kernel, launch->kernel, memory_order_relaxed);
  if (launch->overlaps_previous) { // a mark between the two would undo the overlap
    if (previous && !previous->precedes_overlap) previous->precedes_overlap = true;
  } else if (UNLIKELY(launch->needs_exact_marks || (ends_a_run && allowance_take(&marks)))) {
    mark(context, stream_state, launch->stream);
  }
  launch->mark_before = stream_state->marked;
}

static OUT_OF_LINE void mark_after(const Launch *launch, bool is_due) {
  if (launch->kernel && launch->kernel->precedes_overlap) return;
  if (is_due)
    mark(launch->context, launch->stream_state, launch->stream);
  else
    mark_and_pay(launch);
}

void progress_after_launch(Launch *launch) {
  StreamState *stream_state = launch->stream_state;
  if (!stream_state) return;
  launch->number_in_stream = ++stream_state->issued;
  bool is_due =
      launch->needs_exact_marks || launch->number_in_stream - stream_state->marked >= MARK_EVERY;
  if (UNLIKELY(is_due || (stream_state->repeats < MARKED_REPEATS && allowance_open(&marks))))
    mark_after(launch, is_due);
}

bool progress_was_waited_for(const StreamState *stream_state, uint32_t number) {
  return reached(stream_state->waited, number);
}

Progress progress_of(const Launch *launch) {
  if (launch->context->ended) return PROGRESS_COMPLETED;
  if (!launch->stream_state) return PROGRESS_CANDIDATE;
  uint32_t done = last_known_done(launch->context, launch->stream_state);
  if (reached(done, launch->number_in_stream)) return PROGRESS_COMPLETED;
  return reached(done, launch->mark_before) ? PROGRESS_CANDIDATE : PROGRESS_QUEUED;
}

// The marks of two threads may enter a stream in another order than that of their numbers.
QueuedMark progress_last_mark(Context *context, CUstream stream) {
  if (!context || !context->marks || !stream || !threads_has_only_one()) return (QueuedMark){0};
  const StreamState *stream_state = context_find_stream_state(context, stream);
  if (!stream_state || stream_state->has_foreign_marks) return (QueuedMark){0};
  return (QueuedMark){&context->marks[stream_state - context->stream_states], stream_state->marked};
}

bool progress_mark_has_arrived(QueuedMark mark) { return reached(*mark.arrived, mark.number); }

static bool may_be_busy(const Context *context, const StreamState *stream_state) {
  return !reached(last_known_done(context, stream_state), stream_state->issued);
}

bool progress_only_others_are_busy(const Context *context, const StreamState *stream_state) {
  if (stream_state && may_be_busy(context, stream_state)) return false;
  for (unsigned i = 0, count = context->stream_count; i < count; i++)
    if (may_be_busy(context, &context->stream_states[i])) return true;
  return false;
}

bool progress_awaits_a_mark(const Context *context) {
  for (unsigned i = 0, count = context->stream_count; i < count; i++) {
    const StreamState *stream_state = &context->stream_states[i];
    if (!reached(last_known_done(context, stream_state), stream_state->marked)) return true;
  }
  return false;
}

void progress_before_wait(Wait *wait, Context *context, CUstream stream, const Thread *thread) {
  wait->stream_states = !context ? NULL
                        : stream ? context_stream_state(context, stream, thread)
                                 : context->stream_states;
  wait->count = !wait->stream_states ? 0 : stream ? 1 : context->stream_count;
  for (unsigned i = 0; i < wait->count; i++) wait->issued[i] = wait->stream_states[i].issued;
}

void progress_after_wait(const Wait *wait) {
  for (unsigned i = 0; i < wait->count; i++)
    atomic_store_explicit(&wait->stream_states[i].waited, wait->issued[i], memory_order_relaxed);
}
