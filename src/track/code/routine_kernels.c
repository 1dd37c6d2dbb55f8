#include "track/code/routine_kernels.h"

#include "base/inlining.h"
#include "base/numbers.h"

#include <stdlib.h>

enum { SETS = 128 };

typedef struct RoutineKernels {
  RoutineKernel sets[SETS][2]; // the later one first
} RoutineKernels;

static bool logs_arguments(const Kernel *kernel) {
  return kernel->facts->has_layout && kernel_arguments_are_worth_logging(kernel);
}

static bool layout_fits(const KernelFacts *facts) {
  _Static_assert(SHORT_ARGUMENT_BYTES <= UINT8_MAX + 1, "a summary has a byte for each offset");
  if (facts->argument_bytes > SHORT_ARGUMENT_BYTES) return false;
  for (size_t i = 0; i < facts->parameter_count; i++)
    if (!facts->parameters[i].size) return false;
  return facts->parameter_count <= MOST_SUMMARIZED_PARAMETERS;
}

static bool can_summarize(const Kernel *kernel, const Context *context) {
  if (!kernel_is_opaque_routine(kernel, context) || kernel->traced || kernel->communicates)
    return false;
  return !kernel->facts->ptx && (!logs_arguments(kernel) || layout_fits(kernel->facts));
}

static RoutineKernel summarize(void *handle, Kernel *kernel) {
  RoutineKernel summary = {handle, kernel, .logs_arguments = logs_arguments(kernel)};
  if (!summary.logs_arguments) return summary;
  const KernelFacts *facts = kernel->facts;
  summary.argument_bytes = (uint16_t)facts->argument_bytes;
  summary.parameter_count = (uint8_t)facts->parameter_count;
  for (size_t i = 0; i < facts->parameter_count; i++) {
    summary.parameters[i].offset = (uint8_t)facts->parameters[i].offset;
    summary.parameters[i].last_byte = (uint8_t)(facts->parameters[i].size - 1);
  }
  return summary;
}

static RoutineKernel *set_of(const Thread *thread, const void *handle) {
  return thread->routine_kernels->sets[hash_mix(0, (uintptr_t)handle) % SETS];
}

// `changes` was read before the kernel was looked up.
static OUT_OF_LINE const RoutineKernel *add(Thread *thread, void *handle, Kernel *kernel,
                                            uint64_t changes) {
  bool is_stale = !thread->routine_kernels || thread->kernel_changes != changes;
  if (!thread->routine_kernels)
    thread->routine_kernels = aligned_alloc(_Alignof(RoutineKernels), sizeof(RoutineKernels));
  if (!thread->routine_kernels) return NULL;
  if (is_stale) memset(thread->routine_kernels, 0, sizeof(RoutineKernels));
  thread->kernel_changes = changes;
  RoutineKernel *set = set_of(thread, handle);
  set[1] = set[0];
  set[0] = summarize(handle, kernel);
  return set;
}

const RoutineKernel *routine_kernel_find(Thread *thread, void *handle, const Context *context,
                                         Kernel **kernel) {
  uint64_t changes = kernels_change_count();
  if (LIKELY(thread->routine_kernels && thread->kernel_changes == changes)) {
    const RoutineKernel *known = set_of(thread, handle);
    known += known->handle != handle;
    *kernel = known->kernel;
    if (LIKELY(known->handle == handle && handle)) return known;
  }
  *kernel = kernel_for_launch(handle, context);
  return can_summarize(*kernel, context) ? add(thread, handle, *kernel, changes) : NULL;
}

bool routine_kernel_gather(const RoutineKernel *summary, void **parameters, unsigned char *buffer) {
  memset(buffer, 0, round_up(summary->argument_bytes, 8)); // padding must not look like a pointer
  for (size_t i = 0; i < summary->parameter_count; i++) {
    if (UNLIKELY(!parameters[i])) return false;
    argument_copy(buffer + summary->parameters[i].offset, parameters[i],
                  summary->parameters[i].last_byte + 1u);
  }
  return true;
}
