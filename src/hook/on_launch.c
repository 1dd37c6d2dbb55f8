// Launches of kernels and graphs.
#include "base/inlining.h"
#include "dispatch/routine_launch.h"
#include "hook/call.h"
#include "hook/roles.h"
#include "track/work/graph_reader.h"

static Launch *begin(Call *call, OperationKind kind) {
  Launch *launch = &call_operation(call, kind)->launch.launch;
  *launch = (Launch){0};
  call->is_routine = false;
  return launch;
}

// A launch that is captured has a context, and does nothing yet. One that has none is not followed.
static void dispatch_launch(Call *call, void *kernel_handle) {
  Operation *operation = &call->operation;
  Launch *launch = &operation->launch.launch;
  operation->stream = launch->stream = call->stream;
  operation->context = launch->context = call_context(call);
  launch->site = call->site;
  launch->generation = generation_now();
  launch->number = count_up(&call->thread->launches);
  if (UNLIKELY(!launch->context)) return;
  const RoutineKernel *summary =
      routine_kernel_find(call->thread, kernel_handle, launch->context, &launch->kernel);
  if (UNLIKELY(call_is_captured(call))) {
    if (launch->kernel) kernel_note_capture(launch->kernel, call->site.stack);
    return;
  }
  launch->stream_state = context_stream_state(launch->context, launch->stream, call->thread);
  if (LIKELY(operation->kind == OPERATION_KERNEL))
    call->is_dispatched = call->is_routine = routine_launch_begin(operation, summary);
  if (UNLIKELY(!call->is_routine)) call_dispatch_before(call);
}

// Where a launch call has its kernel and the two forms of its arguments. `extra` is 0 without one.
typedef struct LaunchPositions {
  unsigned function, parameters, extra;
} LaunchPositions;

static LaunchPositions positions_of(const Call *call) {
  if (call->role == &role_launch_extended) return (LaunchPositions){1, 2, 3};
  return (LaunchPositions){0, 9, call->entry->traits & TRAIT_COOPERATIVE ? 0 : 10};
}

static void set_kernel(Call *call, void *function, void **parameters, void **extra) {
  LaunchPositions at = positions_of(call);
  ARGUMENT(call, at.function, void *) = function;
  ARGUMENT(call, at.parameters, void **) = parameters;
  if (at.extra) ARGUMENT(call, at.extra, void **) = extra;
}

static void dispatch_kernel(Call *call) {
  LaunchOperation *kernel = &call->operation.launch;
  LaunchPositions at = positions_of(call);
  kernel->handle = ARGUMENT(call, at.function, void *);
  kernel->parameters = ARGUMENT(call, at.parameters, void **);
  kernel->extra = at.extra ? ARGUMENT(call, at.extra, void **) : NULL;
  kernel->substitute.function = NULL;
  dispatch_launch(call, kernel->handle);
  if (UNLIKELY(kernel->substitute.function))
    set_kernel(call, kernel->substitute.function, kernel->substitute.parameters, NULL);
}

static bool undo_kernel(Call *call) {
  const LaunchOperation *kernel = &call->operation.launch;
  if (call->operation.try_again)
    set_kernel(call, kernel->handle, kernel->parameters, kernel->extra);
  return call->operation.try_again;
}

static SELDOM void dispatch_unfollowed(Call *call) {
  call_operation(call, OPERATION_OTHER_WORK)->work = (OtherWork){.writes_anywhere = true};
  dispatch(&call->operation, PHASE_SUCCEEDED);
  coverage_count_launch(REDUCTION_BIT(UNKNOWN_KERNEL));
}

static HOT_PATH void after_launch(Call *call) {
  if (LIKELY(call->is_routine))
    routine_launch_end(&call->operation);
  else if (call->is_dispatched)
    dispatch(&call->operation, PHASE_SUCCEEDED);
  else if (call->operation.context)
    graph_note_captured(call->stream, call->site.stack);
  else
    dispatch_unfollowed(call);
}

// cuLaunchCooperativeKernel has the same arguments, less `extra`.
static HOT_PATH void before_plain(Call *call) {
  Launch *launch = begin(call, OPERATION_KERNEL);
  launch->shape.dynamic_shared = ARGUMENT(call, 7, unsigned);
  launch->cooperative = call->entry->traits & TRAIT_COOPERATIVE;
  for (int i = 0; i < 3; i++) {
    launch->shape.grid[i] = ARGUMENT(call, 1 + i, unsigned);
    launch->shape.block[i] = ARGUMENT(call, 4 + i, unsigned);
  }
  dispatch_kernel(call);
}

static void read_attribute(Launch *launch, const CUlaunchAttribute *attribute) {
  const CUlaunchAttributeValue *value = &attribute->value;
  if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch->cooperative = value->cooperative;
  if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
    memcpy(launch->shape.cluster, &value->clusterDim, sizeof launch->shape.cluster);
  if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
    launch->overlaps_previous = value->programmaticStreamSerializationAllowed;
}

static bool records_an_event(CUlaunchAttributeID id) {
  enum { LAUNCH_COMPLETION_EVENT = 12 }; // since CUDA 12.3
  return id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT || (int)id == LAUNCH_COMPLETION_EVENT;
}

static HOT_PATH void before_extended(Call *call) {
  const CUlaunchConfig *config = ARGUMENT(call, 0, const CUlaunchConfig *);
  Launch *launch = begin(call, OPERATION_KERNEL);
  if (!config) return;
  launch->shape = (LaunchShape){.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                                .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                                .dynamic_shared = config->sharedMemBytes};
  for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
    read_attribute(launch, &config->attrs[i]);
    if (records_an_event(config->attrs[i].id))
      call->operation.unseen_order |= UNSEEN_SIGNAL | UNSEEN_EVENT;
  }
  call_use_stream(call, config->hStream);
  dispatch_kernel(call);
}

// A graph that is launched into a capture becomes a child of another, which is read as a whole.
static void before_graph(Call *call) {
  begin(call, OPERATION_GRAPH)->graph = ARGUMENT(call, 0, CUgraphExec);
  dispatch_launch(call, NULL);
}

const Role role_launch = {FAMILY_LAUNCH, .before = before_plain, .succeeded = after_launch,
                          .failed = undo_kernel};
const Role role_launch_extended = {FAMILY_LAUNCH, .before = before_extended,
                                   .succeeded = after_launch, .failed = undo_kernel};
const Role role_graph_launch = {FAMILY_LAUNCH, .before = before_graph, .succeeded = after_launch};
