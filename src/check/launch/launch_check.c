#include "check/launch/launch_check.h"

#include "base/options.h"
#include "check/analysis/rehearsed.h"
#include "check/failure/failure.h"
#include "check/launch/freed_argument.h"
#include "check/launch/judgement_report.h"
#include "check/launch/launch_config.h"
#include "check/launch/missing_ptx.h"
#include "check/launch/suspect_pointer.h"
#include "check/schedule/schedule.h"

static void note_footprint(SeenLaunch *seen, const Footprint *footprint) {
  seen->reductions = footprint->reductions;
  seen->reads_memory = footprint->memory.has_any;
  seen->needs_second_look = footprint->memory.has_in_place;
}

static void rehearse_launch(const Launch *launch, const LaunchInputs *inputs, const Cover *cover,
                            Budget budget, SeenLaunch *seen, LaunchWrites *writes) {
  Rehearsed *rehearsed = rehearse_and_judge(launch, inputs, REHEARSE_BEFORE_LAUNCH);
  if (!rehearsed) return;
  footprint_settle(&rehearsed->footprint, launch, inputs, writes);
  note_footprint(seen, &rehearsed->footprint);
  uint64_t steps = rehearsed->cost;
  bool is_clean = report_judgement(launch, rehearsed->judgement, writes, &seen->finding_key);
  if (is_clean && cover->fit != FIT_COVERED)
    steps += footprint_cache_add(launch, inputs, &rehearsed->footprint);
  schedule_charge(launch, cover, budget, steps);
}

static void check_with_ptx(const Launch *launch, SeenLaunch *seen, LaunchWrites *writes) {
  LaunchInputs inputs;
  inputs_gather(&inputs, launch);
  Cover cover = footprint_cache_find(launch, &inputs, writes);
  Budget budget = schedule_rehearsal(launch, &inputs, &cover);
  if (cover.fit == FIT_COVERED)
    note_footprint(seen, cover.footprint);
  else
    writes_begin(writes, true);
  if (budget) {
    if (launch_config_is_valid(launch))
      rehearse_launch(launch, &inputs, &cover, budget, seen, writes);
  } else if (cover.fit != FIT_COVERED) {
    seen->reductions = REDUCTION_BIT(OVER_BUDGET);
    seen->needs_second_look = true;
  } else {
    seen->family = cover.flat_family;
    seen->range_number = cover.range_number;
  }
}

static void check_anew(Operation *operation) {
  LaunchOperation *kernel = &operation->launch;
  const Launch *launch = &kernel->launch;
  if (!operation->node_of) check_if_bound_to_fail(operation);
  writes_begin(&kernel->writes, true);
  if (!launch->shape.arguments || launch->context->faulted) return;
  if (kernel->is_opaque)
    check_freed_arguments(launch);
  else
    check_with_ptx(launch, &kernel->seen, &kernel->writes);
  bool wants_suspects = options.checks[CHECK_SUSPECT_POINTER].on || options.verbose;
  if (wants_suspects && !kernel->seen.finding_key) check_suspect_pointers(launch);
}

// Whether all that was found of the earlier launch holds for this one.
static bool is_like(const SeenLaunch *earlier, const Launch *launch, const SeenLaunch *signature) {
  if (earlier->pointers != signature->pointers || earlier->needs_second_look) return false;
  return earlier->numbers == signature->numbers ||
         (!schedule_may_sample(launch) && footprint_cache_covers_again(earlier, launch));
}

static SeenLaunch *seen_slot(const Operation *operation) {
  return &operation->thread->seen[operation->launch.seen.pointers % SEEN_LAUNCHES];
}

bool opaque_launches_can_be_routine(void) {
  return !options.halt && !options.checks[CHECK_SUSPECT_POINTER].on;
}

// Without PTX there is nothing to check.
static bool is_opaque_routine(const Launch *launch) {
  return kernel_is_opaque_routine(launch->kernel, launch->context) &&
         opaque_launches_can_be_routine();
}

// Why it cannot be rehearsed at all, or 0.
static Reductions what_it_lacks(const Launch *launch) {
  if (!launch->kernel) return REDUCTION_BIT(UNKNOWN_KERNEL);
  if (!kernel_ptx(launch->kernel, launch->context)) return REDUCTION_BIT(NO_PTX);
  return launch->shape.arguments ? 0 : REDUCTION_BIT(UNKNOWN_KERNEL);
}

static void begin_check(Operation *operation) {
  LaunchOperation *kernel = &operation->launch;
  kernel->seen = (SeenLaunch){.reductions = what_it_lacks(&kernel->launch)};
  kernel->is_opaque = kernel->seen.reductions;
  kernel->has_known_effects = false;
  kernel->is_checked = is_opaque_routine(&kernel->launch);
}

bool launch_recall(Operation *operation) {
  LaunchOperation *kernel = &operation->launch;
  Launch *launch = &kernel->launch;
  if (!is_opaque_routine(launch) || kernel_arguments_are_worth_logging(launch->kernel))
    launch_gather_arguments(launch, kernel->parameters, kernel->extra,
                            operation->thread->arguments);
  begin_check(operation);
  if (kernel->is_opaque) return kernel->is_checked;
  launch_sign(launch, &kernel->seen);
  const SeenLaunch *earlier = seen_slot(operation);
  if (!is_like(earlier, launch, &kernel->seen)) return false;
  kernel->seen = *earlier;
  kernel->is_checked = kernel->has_known_effects = true;
  return !earlier->finding_key;
}

static void compare_effects(Operation *operation) {
  LaunchOperation *kernel = &operation->launch;
  const SeenLaunch *earlier = seen_slot(operation);
  kernel->seen.writes = writes_hash(&kernel->writes);
  kernel->has_known_effects =
      earlier->pointers == kernel->seen.pointers && earlier->writes == kernel->seen.writes;
}

// A node has its arguments already, and its graph remembers that it was seen.
void check_launch(Operation *operation) {
  LaunchOperation *kernel = &operation->launch;
  if (operation->node_of) begin_check(operation);
  if (!kernel->is_checked) {
    if (kernel->seen.reductions & REDUCTION_BIT(NO_PTX)) advise_on_missing_ptx(&kernel->launch);
    check_anew(operation);
    if (!kernel->is_opaque && !operation->node_of) compare_effects(operation);
  } else if (kernel->seen.finding_key) {
    report_repeat(kernel->seen.finding_key, &(Reported){0});
  }
  kernel->launch.finding_key = kernel->seen.finding_key;
}

void launch_remember_checked(const Operation *operation) {
  if (!operation->launch.is_opaque) *seen_slot(operation) = operation->launch.seen;
}
