#include "hook/call.h"

#include "base/host_memory.h"
#include "base/inlining.h"
#include "hook/roles.h"
#include "hook/runtime_call.h"
#include "hook/session.h"
#include "hook/unknown_call.h"
#include "track/memory/knowledge.h"
#include "track/process/reclaim.h"
#include "track/work/captures.h"

#include <errno.h>

const Role role_harmless = {0}, role_query = {0}, role_expose = {0};

THREAD_LOCAL bool inside_cuwhy;
static THREAD_LOCAL const Call *in_driver;

static const ParameterInfo *parameter_of(const Call *call, size_t index) {
  return &driver_parameters[call->entry->first_parameter + index];
}

static SELDOM void report_destroyed(Call *call, HandleUse use) {
  if (!call->site.stack) call->site.stack = stack_capture();
  Draft draft = {.site = call->site};
  explain_handle(&draft, use);
  draft_end(&draft);
  call->cause = draft.key;
}

static void check_handle(Call *call, HandleUse use) {
  if (!call->cause && handle_is_surely_destroyed(use)) report_destroyed(call, use);
}

void call_use_stream(Call *call, CUstream stream) {
  call->stream = stream                    ? stream
                 : call->entry->per_thread ? CU_STREAM_PER_THREAD
                                           : CU_STREAM_LEGACY;
  check_handle(call, (HandleUse){HANDLE_STREAM, stream});
}

static void check_handles(Call *call) {
  for (unsigned left = call->entry->handles_used; left; left &= left - 1) {
    size_t i = (size_t)__builtin_ctz(left);
    if (LIKELY(call->entry->streams_used >> i & 1))
      call_use_stream(call, ARGUMENT(call, i, CUstream));
    else
      check_handle(call, (HandleUse){parameter_of(call, i)->handle, ARGUMENT(call, i, void *)});
  }
}

static void record_handle(const Call *call, HandleKind kind, void *const *handle) {
  bool is_created = call->role == &role_create;
  if (handle && (is_created || kind != HANDLE_ARRAY))
    handle_created(kind, *handle, is_created ? context_current() : NULL);
}

// A call that we do not know may also open its memory to a later writer.
static bool exposes_memory(const Call *call) {
  return call->role == &role_expose || call->role == &role_unknown_writer;
}

static OUT_OF_LINE void record_parameters(const Call *call) {
  bool exposes = exposes_memory(call);
  for (size_t i = 0; i < call->entry->parameter_count; i++) {
    const ParameterInfo *parameter = parameter_of(call, i);
    if (parameter->type == TYPE_NEW_HANDLE)
      record_handle(call, parameter->handle, ARGUMENT(call, i, void **));
    if (exposes && (parameter->type == TYPE_DEVICE_POINTER || parameter->type == TYPE_POINTER))
      knowledge_mark(ARGUMENT(call, i, uint64_t), MEMORY_SHARED);
  }
}

static void describe(const Call *call, Failure *failure) {
  *failure = (Failure){.site = call->site,
                       .status = call->status,
                       .entry = call->entry->name,
                       .asked_by_name = call->route == ROUTE_PROC_ADDRESS,
                       .traits = call->entry->traits,
                       .stream = call->stream,
                       .cause = call->cause};
  if (call->stream)
    failure->handles[failure->handle_count++] = (HandleUse){HANDLE_STREAM, call->stream};
  for (size_t i = 0; i < call->entry->parameter_count && i < MOST_ARGUMENTS; i++) {
    const ParameterInfo *parameter = parameter_of(call, i);
    failure->arguments[failure->argument_count++] =
        describe_argument(parameter, call->arguments[i]);
    if (call->entry->handles_used >> i & 1 && failure->handle_count < MOST_HANDLE_USES)
      failure->handles[failure->handle_count++] =
          (HandleUse){parameter->handle, ARGUMENT(call, i, void *)};
  }
  if (call->has_operation) failure_add_operation(failure, &call->operation);
  if (call->role->describe) call->role->describe(call, failure);
}

Operation *call_operation(Call *call, OperationKind kind) {
  operation_begin(&call->operation, kind, &call->site, call->thread);
  call->operation.stream = call->stream;
  call->has_operation = true;
  return &call->operation;
}

void call_dispatch_before(Call *call) {
  call->is_dispatched = true;
  dispatch(&call->operation, PHASE_BEFORE);
  if (!call->operation.refusal) return;
  call->refused = true;
  call->status = call->operation.refusal;
}

// A destroyed stream must crash the program's call, not a question of ours.
// The legacy stream cannot be captured, and is refused only while another stream is.
bool call_is_captured(const Call *call) {
  if (call->stream == CU_STREAM_LEGACY && !captures_are_under_way()) return false;
  return call->stream && !call->cause && driver_is_capturing(call->stream);
}

Context *call_context(const Call *call) {
  return call->cause ? NULL : context_of_stream(call->stream);
}

bool call_explain_crash(uint64_t address, StackId stack) {
  if (!in_driver) return false;
  Failure failure;
  describe(in_driver, &failure);
  if (!failure.site.stack) failure.site.stack = stack;
  return check_crashed_call(&failure, address);
}

// The call may lie on the stack of a fiber that is gone, so the kernel does the reading.
static bool is_intact(const Call *call) {
  const Call *self;
  return !host_read((uintptr_t)&call->self, &self, sizeof(uintptr_t)) || self == call;
}

SELDOM void call_forget_if_abandoned(uintptr_t stack_pointer) {
  if (!in_driver) return;
  int saved = errno;
  if ((uintptr_t)in_driver < stack_pointer || !is_intact(in_driver)) {
    in_driver = NULL;
    inside_cuwhy = false;
    runtime_call.name = NULL;
    dispatch_unknown_work(NULL); // the driver may have done any part of the call
  }
  errno = saved;
}

HOT_PATH OUT_OF_LINE bool call_begin(Call *call, size_t index, const Role *role, Route route,
                                     void **arguments) {
  if (in_driver) call_forget_if_abandoned((uintptr_t)(call + 1));
  if (UNLIKELY(inside_cuwhy)) return false;
  inside_cuwhy = true;
  call->saved_errno = errno;
  session_open();
  call->thread = thread_self();
  if (UNLIKELY(!call->thread)) {
    errno = call->saved_errno;
    inside_cuwhy = false;
    return false;
  }
  reclaim_enter(call->thread);
  call->entry = &entries[index];
  call->role = session_is_forked ? &role_harmless : role;
  call->route = route;
  call->arguments = arguments;
  call->stream = NULL;
  call->status = CUDA_SUCCESS;
  call->refused = false;
  call->has_operation = call->is_dispatched = false;
  call->cause = 0;
  call->site = (CallSite){.api = runtime_call.name ? runtime_call.name : call->entry->name};
  if (LIKELY(call->role->family)) {
    session_start(); // in case cuInit was called unseen
    call->site = thread_call_site(call->thread, call->site.api, call->role->family);
  }
  if (call->role != &role_proc_address) count_up(&call->thread->calls);
  if (!session_is_forked) {
    unknown_calls_collect();
    check_handles(call);
  }
  if (call->role->before) call->role->before(call);
  thread_forget_driver_message();
  call->self = in_driver = call;
  errno = call->saved_errno;
  return true;
}

static OUT_OF_LINE void report_failure(Call *call) {
  if (!call->site.stack) call->site.stack = stack_capture();
  Failure failure;
  describe(call, &failure);
  unsigned finding;
  if (check_failure(&failure, &finding)) runtime_call.failure_is_handled = true;
  call->operation.finding = finding;
  if (call->is_dispatched) dispatch(&call->operation, PHASE_REPORTED);
  if (call->role->reported) call->role->reported(call, finding);
}

// True to make the call again.
static SELDOM bool undo(Call *call) {
  if (call->status == CUDA_ERROR_OUT_OF_MEMORY && !call->refused && dispatch_release_memory(0))
    return true;
  if (call->is_dispatched) {
    call->operation.status = call->status;
    dispatch(&call->operation, PHASE_FAILED);
  }
  return call->role->failed && call->role->failed(call);
}

HOT_PATH OUT_OF_LINE CallOutcome call_end(Call *call) {
  call->saved_errno = errno;
  in_driver = NULL;
  inside_cuwhy = true; // a call from another stack may have taken this one for abandoned
  if (LIKELY(call->status == CUDA_SUCCESS)) {
    if (UNLIKELY(call->entry->makes_handles || exposes_memory(call)) && !session_is_forked)
      record_parameters(call);
    if (call->role->succeeded) call->role->succeeded(call);
  } else if (undo(call)) {
    return CALL_AGAIN;
  } else if (call->status != CUDA_ERROR_NOT_READY) { // polled in tight loops
    report_failure(call);
  }
  if (call->site.stack && (call->role->family || !call->status))
    thread_remember_call(call->thread, &call->site, call->status);
  if (stack_has_python(call->site.stack)) stack_prefetch_next(); // a loop in C has it in the cache
  if (!session_is_forked) dispatch_poll();
  reclaim_leave(call->thread);
  errno = call->saved_errno;
  inside_cuwhy = false;
  return CALL_DONE;
}

bool call_is_in_driver(void) { return in_driver; }
