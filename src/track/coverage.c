#include "track/coverage.h"

#include "track/kernels.h"

const char *_Atomic cupti_state = "not started";

Coverage coverage_now(void) {
  Coverage coverage = {.cupti = cupti_state};
  for (const Thread *thread = threads_first(); thread; thread = thread->next) {
    coverage.calls += thread->calls;
    coverage.launches += thread->launches;
  }
  kernels_coverage(&coverage.kernels_rehearsed, &coverage.kernels_without_ptx);
  return coverage;
}
