#include "dispatch/routine_launch.h"

#include "base/inlining.h"
#include "base/options.h"
#include "check/launch/launch_check.h"
#include "check/order/unseen_order.h"
#include "dispatch/dispatch.h"
#include "track/memory/knowledge.h"

static bool looks_for_races(void) { return options.checks[CHECK_STREAM_RACE].on; }

// Touches none of the kernel's own records.
static bool is_routine_by_summary(Operation *operation, const RoutineKernel *summary) {
  LaunchOperation *kernel = &operation->launch;
  Launch *launch = &kernel->launch;
  if (UNLIKELY(!opaque_launches_can_be_routine() || !unseen_order_trusts_caller(launch)))
    return false;
  if (summary->logs_arguments) {
    unsigned char *buffer = operation->thread->arguments;
    if (UNLIKELY(!kernel->parameters ||
                 !routine_kernel_gather(summary, kernel->parameters, buffer)))
      return false;
    launch->shape.arguments = buffer;
    launch->shape.argument_bytes = summary->argument_bytes;
  }
  kernel->seen.reductions = REDUCTION_BIT(NO_PTX);
  kernel->is_opaque = operation->may_hold = true;
  return true;
}

// Prepares the launch for the listeners too.
static HOT_PATH OUT_OF_LINE bool is_routine_by_checks(Operation *operation, bool is_allowed) {
  Launch *launch = &operation->launch.launch;
  if (launch->kernel) kernel_count_launch(launch->kernel);
  launch->needs_exact_marks = progress_needs_exact_marks(launch->kernel);
  operation->may_hold = launch_may_hold(launch);
  return launch_recall(operation) && is_allowed &&
         !(looks_for_races() && unseen_order_of_launch(launch));
}

bool routine_launch_begin(Operation *operation, const RoutineKernel *summary) {
  Launch *launch = &operation->launch.launch;
  bool is_allowed = dispatch_allows_routine() && context_is_current(operation->context) &&
                    !(operation->unseen_order && looks_for_races());
  bool is_summarized = is_allowed && summary && is_routine_by_summary(operation, summary);
  if (UNLIKELY(!is_summarized) && !is_routine_by_checks(operation, is_allowed)) return false;
  progress_before_launch(launch);
  launch_log_prefetch(operation->thread, launch);
  return true;
}

void routine_launch_end(Operation *operation) {
  Launch *launch = &operation->launch.launch;
  operation->position = order_add_routine(operation->context, operation->stream, launch->generation,
                                          operation->may_hold);
  coverage_count_launch(operation->launch.seen.reductions);
  if (operation->launch.is_opaque) knowledge_doubt_everything();
  if (looks_for_races()) race_check_kernel(operation);
  progress_after_launch(launch);
  launch_log_add(operation->thread, launch);
}
