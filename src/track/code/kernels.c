#include "track/code/kernels.h"

#include "base/inlining.h"
#include "base/numbers.h"
#include "base/options.h"
#include "names/names.h"
#include "report/report.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { ROUTINE_LAUNCHES = 32 };

static HandleSlot slots[2 * MOST_KERNELS];
static HandleMap kernels = {.slots = slots, .capacity = 2 * MOST_KERNELS};
static Kernel *_Atomic without_module;
static _Atomic uint64_t last_number, rehearsed_count, without_ptx_count, taken_count;

static Kernel *find(const void *handle) {
  Kernel *kernel = handle_map_pointer(&kernels, handle);
  return kernel && !kernel->is_gone ? kernel : NULL;
}

static Kernel *_Atomic *list_of(Module *module) {
  return module ? &module->kernels : &without_module;
}

static bool communicates(const char *name) {
  static const char *const words[] = {"nccl", "nvshmem", "ucc_", "symmetric_memory",
                                      "cross_device"};
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (strstr(name, words[i])) return true;
  return false;
}

static void add(void *handle, bool is_function, Module *module, const Context *context,
                const char *name) {
  Kernel *kernel = find(handle);
  const Context *owner = context ? context->owner : NULL;
  // A library outlives a context, whose function handles the next context may be given.
  bool is_of_other_context =
      kernel && kernel->context && kernel->context != owner && !(module && module->context);
  if (kernel && !is_of_other_context && kernel->module == module && !strcmp(kernel->name, name))
    return;
  size_t length = strlen(name) + 1;
  kernel = calloc(1, sizeof *kernel + length);
  if (!kernel) return;
  kernel->handle = handle;
  kernel->is_function = is_function;
  kernel->module = module;
  kernel->context = owner;
  kernel->communicates = communicates(name);
  kernel->number = ++last_number;
  memcpy(kernel->name, name, length);
  if (!handle_map_put(&kernels, (uintptr_t)handle, (uintptr_t)kernel)) {
    coverage_reduce(REDUCED_KERNELS);
    free(kernel);
    return;
  }
  pthread_mutex_lock(&module_lists_lock);
  kernel->next_in_module = *list_of(module);
  *list_of(module) = kernel;
  pthread_mutex_unlock(&module_lists_lock);
}

void kernel_found(void *handle, bool is_function, Module *module, const char *name) {
  add(handle, is_function, module, is_function ? context_current() : NULL, name);
}

Kernel *kernel_by_stub(void *stub, const char *name) {
  add(stub, true, NULL, NULL, name);
  return find(stub);
}

void kernel_alias(void *known, void *handle) {
  Kernel *kernel = find(known);
  if (kernel) context_add_alias(context_current(), &kernels, handle, kernel);
}

// For a handle that came by a way that we do not watch.
static SELDOM Kernel *ask_driver_about(void *handle) {
  const char *name = NULL;
  CUlibrary library = NULL;
  CUmodule module = NULL;
  if (ASK(function_name, &name, handle) == CUDA_SUCCESS && name) {
    (void)ASK(function_module, &module, handle);
    kernel_found(handle, true, module_find(module), name);
  } else if (ASK(kernel_name, &name, handle) == CUDA_SUCCESS && name) {
    (void)ASK(kernel_library, &library, handle);
    kernel_found(handle, false, module_find(library), name);
  }
  return find(handle);
}

static bool add_parameter(KernelFacts *facts, size_t offset, size_t size) {
  if (offset + size > MOST_ARGUMENT_BYTES) return false;
  Parameter *grown = realloc(facts->parameters, (facts->parameter_count + 1) * sizeof *grown);
  if (!grown) return false;
  facts->parameters = grown;
  grown[facts->parameter_count++] = (Parameter){offset, size};
  facts->argument_bytes = max_u64(facts->argument_bytes, offset + size);
  return true;
}

static bool add_parameters(KernelFacts *facts, const Parameter *parameters, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!add_parameter(facts, parameters[i].offset, parameters[i].size)) return false;
  return true;
}

static bool ask_for_layout(const Kernel *kernel, KernelFacts *facts) {
  for (size_t index = 0, offset = 0, size = 0;; index++) {
    CUresult status = kernel->is_function
                          ? ASK(function_parameter, kernel->handle, index, &offset, &size)
                          : ASK(kernel_parameter, kernel->handle, index, &offset, &size);
    if (status != CUDA_SUCCESS) return status == CUDA_ERROR_INVALID_VALUE; // the list's end
    if (!add_parameter(facts, offset, size)) return false;
  }
}

// For a driver that is too old to tell.
static bool find_layout(const Kernel *kernel, KernelFacts *facts) {
  facts->parameter_count = facts->argument_bytes = 0;
  if (facts->ptx) {
    const KernelSummary *summary = ptx_kernel_summary(facts->ptx);
    facts->layout_is_guessed = summary->layout_is_guessed;
    return add_parameters(facts, summary->parameters, summary->parameter_count);
  }
  CubinKernel cubin = {0};
  bool found = kernel->module &&
               module_cubin_kernel(kernel->module, kernel->name, facts->sm, &cubin) &&
               add_parameters(facts, cubin.parameters, cubin.parameter_count);
  free(cubin.parameters);
  return found;
}

// Demangling starts the helper, so it is done only for options that need a readable name.
static void apply_options(Kernel *kernel, const KernelFacts *facts) {
  bool tell = options.verbose && !facts->ptx;
  kernel->is_deep = options.deep && !options.deep_only;
  if (!tell && !options.trace && !(options.deep_only && facts->module_has_ptx)) return;
  Names *names = names_open();
  Text signature = {0}, name = {0};
  names_kernel(names, kernel->name, &signature, &name);
  names_close(names);
  const char *spellings[] = {kernel->name, text_string(&signature), text_string(&name)};
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    if (options.trace && !fnmatch(options.trace, spellings[i], 0)) kernel->traced = true;
    if (options.deep_only && !fnmatch(options.deep_only, spellings[i], 0)) kernel->is_deep = true;
  }
  if (tell)
    report_verbose("%s is not rehearsed: %s. Its bad pointers are named only if it faults, and "
                   "its overflows need --guard.",
                   text_string(&name), facts->why_no_ptx);
  text_free(&signature);
  text_free(&name);
}

static void free_facts(KernelFacts *facts) {
  if (!facts) return;
  if (facts->ptx) ptx_kernel_free(facts->ptx);
  free(facts->parameters);
  free(facts);
}

static OUT_OF_LINE void learn_facts(Kernel *kernel, const Context *context) {
  KernelFacts *facts = calloc(1, sizeof *facts), *none = NULL;
  if (!facts) return;
  facts->sm = context->sm;
  facts->why_no_ptx = "its module's image is unknown";
  // PTX does not tell where an over-aligned parameter lies, so the driver's offsets come first.
  facts->has_layout = ask_for_layout(kernel, facts);
  ParameterLayout layout = {facts->parameters, facts->parameter_count};
  if (kernel->module)
    facts->ptx = module_parse_kernel(kernel->module, kernel->name, facts->sm,
                                     facts->has_layout ? &layout : NULL, &facts->why_no_ptx);
  facts->module_has_ptx =
      facts->ptx || (kernel->module && module_has_ptx(kernel->module, facts->sm));
  if (!facts->has_layout && (facts->ptx || !driver.function_parameter))
    facts->has_layout = find_layout(kernel, facts);
  if (atomic_compare_exchange_strong(&kernel->facts, &none, facts)) {
    without_ptx_count += !facts->ptx;
    apply_options(kernel, facts);
    return;
  }
  module_release_kernel(facts->ptx);
  free_facts(facts);
}

Kernel *kernel_for_launch(void *handle, const Context *context) {
  if (!handle) return NULL;
  Kernel *kernel = find(handle);
  if (!kernel) kernel = ask_driver_about(handle);
  if (kernel && !kernel->facts) learn_facts(kernel, context);
  return kernel && kernel->facts ? kernel : NULL;
}

const PtxKernel *kernel_ptx(const Kernel *kernel, const Context *context) {
  const KernelFacts *facts = kernel ? kernel->facts : NULL;
  return facts && facts->sm == context->sm ? facts->ptx : NULL;
}

bool kernel_is_opaque_routine(const Kernel *kernel, const Context *context) {
  return kernel && kernel->launches > ROUTINE_LAUNCHES && !kernel_ptx(kernel, context);
}

bool kernel_arguments_are_worth_logging(const Kernel *kernel) {
  return kernel->facts->argument_bytes <= SHORT_ARGUMENT_BYTES || kernel->traced || options.sync ||
         options.has_zones || options.postmortem;
}

uint64_t kernels_change_count(void) { return kernels.changes + taken_count; }

CUfunction kernel_function(const Kernel *kernel) {
  CUfunction function = kernel->handle;
  if (kernel->is_function) return function;
  return ASK(kernel_function, &function, kernel->handle) == CUDA_SUCCESS ? function : NULL;
}

void kernel_count_launch(Kernel *kernel) {
  if (kernel->launches <= ROUTINE_LAUNCHES) kernel->launches++;
}

void kernel_note_capture(Kernel *kernel, StackId where) {
  StackId earlier = atomic_exchange(&kernel->capture_stack, where);
  if (earlier && earlier != where) kernel->has_several_captures = true;
}

void kernel_count_rehearsal(Kernel *kernel) {
  if (!atomic_exchange(&kernel->rehearsed, true)) rehearsed_count++;
}

void kernels_coverage(uint64_t *rehearsed, uint64_t *without_ptx) {
  *rehearsed = rehearsed_count;
  *without_ptx = without_ptx_count;
}

Kernel *kernels_take(Module *module, const Context *context) {
  Kernel *taken = NULL;
  pthread_mutex_lock(&module_lists_lock);
  Kernel *_Atomic *link = list_of(module);
  for (Kernel *kernel; (kernel = *link);) {
    if (context && kernel->context != context) {
      link = &kernel->next_in_module;
      continue;
    }
    *link = kernel->next_in_module;
    kernel->is_gone = true;
    taken_count++; // an alias may still lead to it
    handle_map_remove(&kernels, (uintptr_t)kernel->handle, (uintptr_t)kernel);
    if (kernel->facts) module_release_kernel(kernel->facts->ptx);
    kernel->next_gone = taken;
    taken = kernel;
  }
  pthread_mutex_unlock(&module_lists_lock);
  return taken;
}

size_t kernel_ptx_bytes(const Kernel *kernel) {
  const KernelFacts *facts = kernel->facts;
  return facts && facts->ptx ? ptx_kernel_bytes(facts->ptx) : 0;
}

void kernels_forget_gone(void) {
  for (const HandleSlot *slot = slots; kernels.used && slot < slots + COUNT_OF(slots); slot++) {
    uint64_t handle = slot->key;
    const Kernel *kernel = (Kernel *)(uintptr_t)slot->value;
    if (kernel && kernel->is_gone) handle_map_remove(&kernels, handle, (uintptr_t)kernel);
  }
}

void kernel_free(void *record) {
  Kernel *kernel = record;
  free_facts(kernel->facts);
  free(kernel);
}
