#include "hook/runtime_call.h"

#include "base/numbers.h"
#include "check/wording/status.h"
#include "hook/call.h"
#include "track/memory/knowledge.h"
#include "track/process/reclaim.h"

#include <errno.h>
#include <generated_cuda_runtime_api_meta.h>

THREAD_LOCAL RuntimeCall runtime_call;

static LaunchShape shape_of(dim3 grid, dim3 block, size_t shared) {
  return (LaunchShape){.grid = {grid.x, grid.y, grid.z},
                       .block = {block.x, block.y, block.z},
                       .dynamic_shared = shared};
}

static Kernel *kernel_of(const void *stub, const char *name) {
  if (name) return kernel_by_stub((void *)stub, name);
  Names *names = names_open();
  Text symbol = {0};
  uint64_t offset;
  bool named = names_symbol(names, (uintptr_t)stub, &symbol, &offset);
  names_close(names);
  Kernel *kernel = named ? kernel_by_stub((void *)stub, text_string(&symbol)) : NULL;
  text_free(&symbol);
  return kernel;
}

// The cooperative call and the per-thread twins have the plain one's arguments.
static bool read_launch(const Failure *failure, const void *arguments, const char *name,
                        Launch *launch) {
  const cudaLaunchKernel_v7000_params *plain = arguments;
  const cudaLaunchKernelExC_v11060_params *extended = arguments;
  if (!arguments) return false;
  bool is_plain = failure->traits & TRAIT_LAUNCH;
  bool is_extended = failure->traits & TRAIT_LAUNCH_EXTENDED && extended->config;
  if (!is_plain && !is_extended) return false;
  *launch =
      (Launch){.kernel = kernel_of(is_plain ? plain->func : extended->func, name),
               .shape = is_plain ? shape_of(plain->gridDim, plain->blockDim, plain->sharedMem)
                                 : shape_of(extended->config->gridDim, extended->config->blockDim,
                                            extended->config->dynamicSmemBytes),
               .context = context_current(),
               .site = failure->site};
  return true;
}

static void report_rejection(const RuntimeEntry *entry, const void *arguments,
                             const char *kernel_name, int status) {
  const Thread *thread = thread_self();
  Failure failure = {.site = {entry->name, stack_capture(), 0, 0},
                     .status = status,
                     .entry = entry->name,
                     .from_runtime = true,
                     .traits = entry->traits,
                     .module = thread ? thread->last_module : NULL};
  for (size_t i = 0; arguments && i < min_u64(entry->parameter_count, MOST_ARGUMENTS); i++) {
    const ParameterInfo *parameter = &runtime_parameters[entry->first_parameter + i];
    failure.arguments[failure.argument_count++] =
        describe_argument(parameter, (const char *)arguments + parameter->offset);
  }
  Launch launch;
  if (!status_fault_meaning(status) && read_launch(&failure, arguments, kernel_name, &launch))
    failure.launch = &launch;
  unsigned finding;
  check_failure(&failure, &finding);
  const Argument *target = failure_argument(&failure, "dst");
  if (!target) target = failure_argument(&failure, "devPtr");
  if (target) knowledge_missed_write(target->value, finding);
  if (failure.launch) knowledge_missed_any_write(finding);
}

void runtime_call_begin(const RuntimeEntry *entry) {
  if (inside_cuwhy) return;
  runtime_call = (RuntimeCall){entry->name, false};
  thread_forget_driver_message();
}

void runtime_call_end(const RuntimeEntry *entry, const void *arguments, const char *kernel_name,
                      int status) {
  if (inside_cuwhy) return;
  if (status && runtime_call.name && !runtime_call.failure_is_handled) {
    int saved = errno;
    inside_cuwhy = driver_off_limits = true;
    reclaim_pause();
    report_rejection(entry, arguments, kernel_name, status);
    reclaim_resume();
    inside_cuwhy = driver_off_limits = false;
    errno = saved;
  }
  runtime_call.name = NULL;
}
