// The totals of a run and the ways in which its checking was reduced, which give silence its meaning.
#pragma once

#include "report/report.h"

typedef enum Reduction {
#define REDUCTION(symbol, ...) REDUCED_##symbol,
#include "track/reductions.def"
#undef REDUCTION
  REDUCTION_COUNT
} Reduction;

typedef uint64_t Reductions; // a bit for each
#define REDUCTION_BIT(symbol) ((Reductions)1 << REDUCED_##symbol)

extern const char *_Atomic cupti_state; // as Coverage has it
#define CUPTI_NOT_NEEDED "not needed"

// For a reduction that is not about one launch.
void coverage_reduce(Reduction reduction);
// The totals give `fix` beside the reduction. It must stay valid and unchanged.
void coverage_advise(Reduction reduction, const char *fix);
// The calling thread has made a launch whose checking was reduced in these ways.
void coverage_count_launch(Reductions reductions);
// For the simulated driver, whose threads have no record of their own.
void coverage_count_kernel_run(Reduction reduction);
void coverage_count_executed_kernel(void);
void coverage_count_instrumented_kernel(void);
// Whether a dry run has left a kernel out, by request too.
bool coverage_has_skipped_kernels(void);
// Whether a dry run that executes kernels has left one out.
bool coverage_lacks_kernel_results(void);
// PyTorch's pool has taken memory, so the totals say so if no tensor is ever seen, or no exact size.
void coverage_expect_tensors(bool with_exact_sizes);
void coverage_reset_after_fork(void);
// Allocates nothing and takes no lock.
Coverage coverage_now(void);
