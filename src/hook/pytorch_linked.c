// Each hook replaces the pointer that one library calls through, so nothing is exported. A C++ name
// holds the types of its parameters, so a function whose parameters have changed is not found.
#include "hook/pytorch_linked.h"

#include "base/dynamic_section.h"
#include "base/host_memory.h"
#include "base/inlining.h"
#include "base/libc_dlsym.h"
#include "base/numbers.h"
#include "hook/cupti.h"
#include "hook/pytorch.h"
#include "hook/session.h"
#include "track/memory/suballocations.h"

#include <dlfcn.h>
#include <errno.h>

// A parameter that is only passed on. An ArrayRef takes two.
typedef uintptr_t Word;

typedef struct TensorVector {
  void *begin, *end, *limit;
} TensorVector;

// Of PyTorch's stable C interface. They return 0 for success.
typedef int32_t GetDataPointer(void *tensor, void **data);
typedef int32_t GetStorageSize(void *tensor, int64_t *bytes);

static void *_Atomic real_execute, *_Atomic real_empty, *_Atomic real_empty_strided;
static void *_Atomic get_data_pointer, *_Atomic get_storage_size;
static void *_Atomic real_find_operators;

// Older releases lack the last parameter, and ignore the word that is passed on in its place.
static TensorVector execute(Word engine, Word roots, Word inputs, Word keeps_graph,
                            Word creates_graph, Word accumulates, Word outputs, Word is_explicit) {
  if (!session_is_forked) python_stack_enter_backward();
  TensorVector gradients = ((__typeof__(execute) *)real_execute)(
      engine, roots, inputs, keeps_graph, creates_graph, accumulates, outputs, is_explicit);
  if (!session_is_forked) python_stack_leave_backward();
  return gradients;
}

#ifdef __x86_64__ // on AArch64, C cannot name the register that holds the place for a result
// The allocator reports sizes that it has rounded up. Another allocator may have made the tensor.
static void trim_to_storage(void *tensor) {
  void *data = NULL;
  int64_t bytes = 0;
  if (!pytorch_last_tensor || !get_data_pointer || !get_storage_size) return;
  if (((GetDataPointer *)get_data_pointer)(tensor, &data) != 0) return;
  if (((GetStorageSize *)get_storage_size)(tensor, &bytes) != 0) return;
  if (data == pytorch_last_tensor && bytes > 0)
    suballocation_trim((uintptr_t)data, (uint64_t)bytes);
}

static HOT_PATH void *empty(void *tensor, Word sizes, Word size_count, Word allocator, Word keys,
                            Word type, Word format) {
  pytorch_last_tensor = NULL;
  ((__typeof__(empty) *)real_empty)(tensor, sizes, size_count, allocator, keys, type, format);
  trim_to_storage(tensor);
  return tensor;
}

static HOT_PATH void *empty_strided(void *tensor, Word sizes, Word size_count, Word strides,
                                    Word stride_count, Word allocator, Word keys, Word type) {
  pytorch_last_tensor = NULL;
  ((__typeof__(empty_strided) *)real_empty_strided)(tensor, sizes, size_count, strides,
                                                    stride_count, allocator, keys, type);
  trim_to_storage(tensor);
  return tensor;
}

// torch.ops.load_library looks no function up, but Python then asks for the library's operators.
static void *find_operators(void *operators, Word name) {
  cupti_start_if_needed();
  return ((__typeof__(find_operators) *)real_find_operators)(operators, name);
}
#endif

typedef struct LinkedCall {
  const char *caller, *symbol;
  void *hook; // NULL for a function that only cuwhy calls
  void *_Atomic *real;
} LinkedCall;

// torch::autograd::Engine::execute, behind backward() and grad(). Newer releases add a bool.
#define ENGINE_EXECUTE                                                                             \
  "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_"       \
  "EEbbbS7_"

static const LinkedCall LINKED_CALLS[] = {
    {"libtorch_cuda.so", "aoti_torch_get_data_ptr", NULL, &get_data_pointer},
    {"libtorch_cuda.so", "aoti_torch_get_storage_size", NULL, &get_storage_size},
#ifdef __x86_64__
    // at::detail::empty_generic and empty_strided_generic, behind nearly every new tensor
    {"libtorch_cuda.so",
     "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_"
     "10ScalarTypeESt8optionalINS1_12MemoryFormatEE",
     (void *)empty, &real_empty},
    {"libtorch_cuda.so",
     "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_"
     "14DispatchKeySetENS1_10ScalarTypeE",
     (void *)empty_strided, &real_empty_strided},
    {"libtorch_python.so", "_ZN5torch3jit24getAllSortedOperatorsForEN3c106SymbolE",
     (void *)find_operators, &real_find_operators},
#endif
    {"libtorch_python.so", ENGINE_EXECUTE, (void *)execute, &real_execute},
    {"libtorch_python.so", ENGINE_EXECUTE "b", (void *)execute, &real_execute},
};

typedef struct CallSearch {
  const LinkedCall *call;
  uint64_t loads; // the loader's count of the files that it has ever loaded
  void *function;
} CallSearch;

static int find_function(struct dl_phdr_info *file, size_t size, void *data) {
  (void)size;
  CallSearch *search = data;
  DynamicSection section;
  if (!module_is(file->dlpi_name, "libtorch_cpu.so") || !dynamic_section_read(file, &section))
    return 0;
  search->loads = file->dlpi_adds;
  search->function = dynamic_section_function(&section, search->call->symbol);
  return 1;
}

static int hook_caller(struct dl_phdr_info *file, size_t size, void *data) {
  (void)size;
  const CallSearch *search = data;
  const LinkedCall *call = search->call;
  DynamicSection section;
  if (file->dlpi_adds != search->loads) return 1; // another thread may be relocating a new file
  if (!module_is(file->dlpi_name, call->caller) || !dynamic_section_read(file, &section)) return 0;
  void **slot = call->hook ? dynamic_section_import_slot(&section, call->symbol) : NULL;
  if (call->hook && !slot) return 1;
  *call->real = search->function;
  if (slot) loaded_file_write_slot(file, slot, call->hook);
  return 1;
}

static void hook_call(const LinkedCall *call) {
  CallSearch search = {.call = call};
  if (!*call->real) dl_iterate_phdr(find_function, &search);
  if (!search.function) return;
  // dlsym takes the loader's lock, so every file that was counted is relocated when it returns.
  void *global = libc_dlsym(RTLD_DEFAULT, call->symbol);
  dlerror();
  if (global) search.function = global; // another tool may have put its own in front
  dl_iterate_phdr(hook_caller, &search);
}

void pytorch_hook_linked_files(void) {
  int saved = errno;
  for (size_t i = 0; i < COUNT_OF(LINKED_CALLS); i++) hook_call(&LINKED_CALLS[i]);
  errno = saved;
}

bool pytorch_tells_exact_sizes(void) {
  return real_empty && real_empty_strided && get_data_pointer && get_storage_size;
}

bool pytorch_tells_operator_lookups(void) { return real_find_operators; }
