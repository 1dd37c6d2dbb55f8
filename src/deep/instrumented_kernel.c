#include "deep/instrumented_kernel.h"

#include "base/numbers.h"
#include "base/options.h"
#include "deep/holds.h"
#include "deep/kernel_addresses.h"
#include "names/names.h"
#include "track/process/reclaim.h"

#include <stdlib.h>

enum {
  MOST_NOTICES = 8,
  LOG_BYTES = 512,
  MOST_LOCAL_BYTES = 512 << 10,
  MOST_OPTIMIZED_STATEMENTS = 1 << 16
};

static HandleSlot slots[2 * MOST_KERNELS];
static HandleMap by_key = {.slots = slots, .capacity = 2 * MOST_KERNELS};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static InstrumentedKernel *first;

static void refuse(InstrumentedKernel *kernel, Reductions reduction, const char *why) {
  static atomic_uint notices;
  if (atomic_exchange(&kernel->refusal, reduction) || notices++ >= MOST_NOTICES) return;
  Names *names = names_open();
  Text signature = {0}, name = {0};
  names_kernel(names, kernel->kernel->name, &signature, &name);
  names_close(names);
  report_notice("--deep runs %s as it is, with guard zones: %s.", text_string(&name), why);
  text_free(&signature);
  text_free(&name);
}

static InstrumentedPtx *rewrite_ptx(const InstrumentedKernel *kernel, InstrumentChoice choice,
                                    const char **why) {
  return module_instrument_kernel(kernel->kernel->module, kernel->kernel->name,
                                  kernel->deep->context->sm, choice, why);
}

static int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  (void)ASK(function_attribute, &value, attribute, function);
  return value;
}

static void drop_text(InstrumentedPtx *ptx) {
  free(ptx->text);
  ptx->text = NULL;
}

static void free_build(KernelBuild *build) {
  if (build) ptx_instrumented_free(build->ptx);
  free(build);
}

static void free_kernel(void *record) {
  InstrumentedKernel *kernel = record;
  ptx_instrumented_free(kernel->facts);
  for (size_t i = 0; i < COUNT_OF(kernel->builds); i++) free_build(kernel->builds[i]);
  free(kernel);
}

// Returns the record that stands, which is another thread's if that one was first.
static InstrumentedKernel *enter(InstrumentedKernel *kernel) {
  pthread_mutex_lock(&lock);
  InstrumentedKernel *known = (void *)(uintptr_t)handle_map_get(&by_key, kernel->key);
  if (!known && handle_map_put(&by_key, kernel->key, (uintptr_t)kernel)) {
    kernel->next = first;
    known = first = kernel;
  }
  pthread_mutex_unlock(&lock);
  return known;
}

static uint64_t key_of(const Kernel *kernel, const Context *context) {
  return kernel->number << 24 ^ context->owner->number;
}

InstrumentedKernel *instrumented_kernel_find(const Kernel *kernel, const Context *context) {
  return (void *)(uintptr_t)handle_map_get(&by_key, key_of(kernel, context));
}

InstrumentedKernel *instrumented_kernel_for(const Launch *launch) {
  InstrumentedKernel *kernel = instrumented_kernel_find(launch->kernel, launch->context);
  if (kernel) return kernel;
  DeepContext *deep = deep_context_for(launch->context);
  if (!deep || !(kernel = calloc(1, sizeof *kernel))) return NULL;
  *kernel = (InstrumentedKernel){.kernel = launch->kernel,
                                 .module = launch->kernel->module,
                                 .deep = deep,
                                 .key = key_of(launch->kernel, launch->context),
                                 .original = kernel_function(launch->kernel)};
  const char *why = "the driver does not describe it";
  if (ASK(function_attribute, &kernel->most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
          kernel->original) == CUDA_SUCCESS)
    kernel->facts = rewrite_ptx(kernel, (InstrumentChoice){0}, &why);
  // No launch of it can succeed, and the original is to say so.
  if (attribute_of(kernel->original, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) > MOST_LOCAL_BYTES)
    kernel->most_threads = 0;
  if (kernel->facts) drop_text(kernel->facts);
  if (!kernel->facts) refuse(kernel, REDUCTION_BIT(NOT_INSTRUMENTABLE), why);
  InstrumentedKernel *known = enter(kernel);
  if (known != kernel) free_kernel(kernel);
  return known;
}

// The most with which as many warps fit a multiprocessor as do with the original's count. Then every
// launch stays valid, and blocks that wait for each other still run together.
static unsigned register_limit(const InstrumentedKernel *kernel) {
  enum { STEP = 8, FEWEST = 32, MOST = 255, OF_A_QUARTER = 16384 / 32 };
  unsigned registers = attribute_of(kernel->original, CU_FUNC_ATTRIBUTE_NUM_REGS);
  unsigned warps = OF_A_QUARTER / round_up(max_u64(registers, FEWEST), STEP);
  return min_u64(OF_A_QUARTER / warps / STEP * STEP, MOST);
}

// Code built with -G may rely on not being optimized, as by a wait on a flag that is not volatile.
static bool compile(const InstrumentedKernel *kernel, KernelBuild *build, char log[LOG_BYTES]) {
  CUjit_option names[] = {CU_JIT_MAX_REGISTERS, CU_JIT_ERROR_LOG_BUFFER,
                          CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_OPTIMIZATION_LEVEL};
  void *values[] = {(void *)(uintptr_t)register_limit(kernel), log, (void *)(LOG_BYTES - 1), NULL};
  unsigned count = COUNT_OF(names) - !build->ptx->is_debug;
  size_t size;
  return ASK(module_compile, &build->module, build->ptx->text, count, names, values) ==
             CUDA_SUCCESS &&
         ASK(module_function, &build->function, build->module, kernel->kernel->name) ==
             CUDA_SUCCESS &&
         ASK(module_global, &build->site_states, &size, build->module, SITE_STATES) == CUDA_SUCCESS;
}

static void copy_attributes(CUfunction from, CUfunction to) {
  static const CUfunction_attribute settable[] = {
      CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
      CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
      CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
      CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
      CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
      CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
  for (size_t i = 0; i < COUNT_OF(settable); i++) {
    int value = attribute_of(from, settable[i]);
    if (value != attribute_of(to, settable[i]))
      (void)ASK(set_function_attribute, to, settable[i], value);
  }
}

// Launch bounds overrule the limit on registers.
static bool keeps_blocks_resident(const InstrumentedKernel *kernel, const KernelBuild *build) {
  const PtxKernel *ptx = kernel_ptx(kernel->kernel, kernel->deep->context);
  if (ptx && !ptx_kernel_summary(ptx)->polls) return true;
  return (unsigned)attribute_of(build->function, CU_FUNC_ATTRIBUTE_NUM_REGS) <=
         register_limit(kernel);
}

// The optimizer's time grows much faster than the code, and nothing can interrupt it.
static bool takes_too_long(const InstrumentedPtx *ptx) {
  size_t statements = 0;
  for (const char *at = ptx->text; (at = strchr(at, ';')); at++) statements++;
  return statements > MOST_OPTIMIZED_STATEMENTS && !ptx->is_debug && !options.deep_only;
}

// Returns why not, or NULL.
static const char *load(const InstrumentedKernel *kernel, KernelBuild *build, bool tests_values,
                        uint64_t *addresses, char log[LOG_BYTES]) {
  const char *why;
  build->ptx = rewrite_ptx(kernel, (InstrumentChoice){tests_values, addresses}, &why);
  if (!build->ptx) return why;
  if (takes_too_long(build->ptx))
    return "it may take minutes to compile; name it with --deep-only to wait for that";
  if (!deep_context_prepare_kernels(kernel->deep)) return "there is no memory for cuwhy's tables";
  bool is_compiled = compile(kernel, build, log);
  drop_text(build->ptx);
  log[strcspn(log, "\n")] = '\0';
  if (!is_compiled) return *log ? log : "the driver does not compile its PTX";
  if (!keeps_blocks_resident(kernel, build))
    return "its blocks may wait for each other, and fewer would run at once";
  copy_attributes(kernel->original, build->function);
  return kernel_addresses_upload(kernel, build, addresses);
}

static void unload(const KernelBuild *build) {
  CUstreamCaptureMode mode = driver_relax_capture();
  if (build && build->module) (void)ASK(module_unload, build->module);
  driver_restore_capture(mode);
}

static void make_build(InstrumentedKernel *kernel, bool tests_values) {
  static atomic_uint last_number;
  char log[LOG_BYTES] = "";
  const char *why = OUT_OF_MEMORY;
  KernelBuild *build = calloc(1, sizeof *build), *none = NULL;
  if (build) {
    uint64_t *addresses;
    build->number = ++last_number;
    bool pushed = context_push(kernel->deep->context);
    CUstreamCaptureMode mode = driver_relax_capture();
    why = kernel_addresses_find(kernel, &addresses);
    if (!why) why = load(kernel, build, tests_values, addresses, log);
    driver_restore_capture(mode);
    if (pushed) context_pop();
    free(addresses);
  }
  if (!why && atomic_compare_exchange_strong(&kernel->builds[tests_values], &none, build)) return;
  if (why) refuse(kernel, REDUCTION_BIT(NOT_LOADED), why);
  unload(build);
  free_build(build);
}

KernelBuild *instrumented_build(InstrumentedKernel *kernel, bool tests_values,
                                Reductions *reductions) {
  KernelBuild *build = kernel->builds[tests_values];
  if (build) return build;
  bool may_load = !kernel->refusal && holds_have_ended(kernel->deep);
  if (may_load) make_build(kernel, tests_values);
  build = kernel->builds[tests_values];
  if (!build && !tests_values) build = kernel->builds[true];
  if (build) return build;
  *reductions |= kernel->refusal ? kernel->refusal : REDUCTION_BIT(LOAD_BEHIND_HOLD);
  return kernel->builds[false];
}

KernelBuild *instrumented_build_numbered(uint32_t number, InstrumentedKernel **kernel) {
  KernelBuild *found = NULL;
  pthread_mutex_lock(&lock);
  for (InstrumentedKernel *each = first; each && !found; each = each->next) {
    for (size_t i = 0; i < COUNT_OF(each->builds); i++)
      if (each->builds[i] && each->builds[i]->number == number) found = each->builds[i];
    *kernel = each;
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static InstrumentedKernel *take_ended(const Module *module, const Context *context) {
  InstrumentedKernel *ended = NULL;
  pthread_mutex_lock(&lock);
  for (InstrumentedKernel **link = &first, *kernel; (kernel = *link);) {
    if (module ? kernel->module != module : kernel->deep->context != context) {
      link = &kernel->next;
      continue;
    }
    *link = kernel->next;
    handle_map_remove(&by_key, kernel->key, (uintptr_t)kernel);
    kernel->next = ended;
    ended = kernel;
  }
  pthread_mutex_unlock(&lock);
  return ended;
}

void instrumented_kernels_end(const Module *module, const Context *context) {
  for (InstrumentedKernel *kernel = take_ended(module, context), *next; kernel; kernel = next) {
    next = kernel->next;
    bool pushed = module && context_push(kernel->deep->context);
    for (size_t i = 0; module && i < COUNT_OF(kernel->builds); i++) unload(kernel->builds[i]);
    if (pushed) context_pop();
    reclaim_later(kernel, free_kernel);
  }
}
