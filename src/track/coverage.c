#include "track/coverage.h"

#include "base/cpython.h"
#include "base/inlining.h"
#include "report/degraded.h"
#include "track/code/kernels.h"
#include "track/memory/suballocations.h"
#include "track/process/unseen.h"

#include <stdio.h>
#include <string.h>

const char *_Atomic cupti_state = "not started";

static const struct {
  const char *reason;
  const char *loss; // NULL when it is said elsewhere
  bool always_said;
} wordings[REDUCTION_COUNT] = {
#define REDUCTION(symbol, ...) {__VA_ARGS__},
#include "track/reductions.def"
#undef REDUCTION
};

static atomic_bool happened[REDUCTION_COUNT];
static atomic_bool expects_tensors, lacks_exact_sizes;
static const char *_Atomic fixes[REDUCTION_COUNT];
static _Atomic uint64_t reduced_runs[REDUCTION_COUNT], kernels_executed, kernels_instrumented;

static SELDOM void note_first(Reduction reduction) {
  if (atomic_exchange(&happened[reduction], true)) return;
  const char *reason = wordings[reduction].reason, *loss = wordings[reduction].loss;
  if (wordings[reduction].always_said)
    report_notice("%s: %s.", reason, loss);
  else if (loss)
    report_verbose("%s: %s.", reason, loss);
}

void coverage_reduce(Reduction reduction) {
  if (!happened[reduction]) note_first(reduction);
}

void coverage_advise(Reduction reduction, const char *fix) { fixes[reduction] = fix; }

void coverage_count_launch(Reductions reductions) {
  Thread *thread = reductions ? thread_self() : NULL;
  for (; thread && reductions; reductions &= reductions - 1) {
    Reduction reduction = (Reduction)__builtin_ctzll(reductions);
    coverage_reduce(reduction);
    count_up(&thread->reduced_launches[reduction]);
  }
}

void coverage_count_kernel_run(Reduction reduction) {
  coverage_reduce(reduction);
  reduced_runs[reduction]++;
}

void coverage_count_executed_kernel(void) { kernels_executed++; }

void coverage_count_instrumented_kernel(void) { kernels_instrumented++; }

bool coverage_has_skipped_kernels(void) {
  return happened[REDUCED_EXECUTION_OFF] || coverage_lacks_kernel_results();
}

bool coverage_lacks_kernel_results(void) {
  return happened[REDUCED_NOT_EXECUTABLE] || happened[REDUCED_UNSUPPORTED] ||
         happened[REDUCED_EXECUTION_TIME];
}

void coverage_expect_tensors(bool with_exact_sizes) {
  expects_tensors = true;
  lacks_exact_sizes = !with_exact_sizes;
}

void coverage_reset_after_fork(void) {
  kernels_executed = kernels_instrumented = 0;
  expects_tensors = lacks_exact_sizes = false;
  for (Reduction reduction = 0; reduction < REDUCTION_COUNT; reduction++)
    reduced_runs[reduction] = 0;
}

static void add_reductions(Coverage *coverage) {
  if (unseen_activity_found()) happened[REDUCED_UNSEEN_CALLS] = true;
  if (expects_tensors && !suballocations_exist()) happened[REDUCED_UNKNOWN_TENSORS] = true;
  if (lacks_exact_sizes && suballocations_exist()) happened[REDUCED_ROUNDED_TENSORS] = true;
  if (stack_table_lacks_python()) happened[REDUCED_PYTHON_STACKS] = true;
  if (cpython_is_unknown()) happened[REDUCED_UNKNOWN_PYTHON] = true;
  for (Reduction reduction = 0; reduction < REDUCTION_COUNT; reduction++) {
    if (!happened[reduction]) continue;
    uint64_t launches = reduced_runs[reduction];
    for (const Thread *thread = threads_first(); thread; thread = thread->next)
      launches += thread->reduced_launches[reduction];
    degraded_add(coverage, wordings[reduction].reason, launches, fixes[reduction]);
  }
  if (!strcmp(coverage->cupti, "active") || !strcmp(coverage->cupti, CUPTI_NOT_NEEDED)) return;
  char reason[REASON_BYTES];
  snprintf(reason, sizeof reason, "no CUPTI (%s)", coverage->cupti);
  degraded_add(coverage, reason, 0, NULL);
}

Coverage coverage_now(void) {
  Coverage coverage = {.cupti = cupti_state,
                       .kernels_executed = kernels_executed,
                       .kernels_instrumented = kernels_instrumented};
  for (const Thread *thread = threads_first(); thread; thread = thread->next) {
    coverage.calls += thread->calls;
    coverage.launches += thread->launches;
  }
  kernels_coverage(&coverage.kernels_rehearsed, &coverage.kernels_without_ptx);
  add_reductions(&coverage);
  return coverage;
}
