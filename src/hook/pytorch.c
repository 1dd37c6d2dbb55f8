// PyTorch's allocator tells its profiler of each tensor that it hands out or takes back. That call
// goes from one of its libraries to another, so a preloaded definition gets it first.
#include "hook/pytorch.h"

#include "base/cpython.h"
#include "base/host_memory.h"
#include "base/inlining.h"
#include "base/python_line.h"
#include "check/analysis/caller.h"
#include "hook/lookup.h"
#include "hook/pytorch_linked.h"
#include "hook/session.h"
#include "track/memory/suballocations.h"
#include "track/work/captures.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

// c10::reportMemoryUsageToProfiler(void *, long, size_t, size_t, c10::Device)
#define REPORT_MEMORY "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

typedef struct TorchDevice {
  int8_t type, index;
} TorchDevice;
enum { TORCH_DEVICE_CUDA = 1 };

typedef void ReportMemory(void *start, int64_t size, size_t in_use, size_t reserved,
                          TorchDevice device);
EXPORTED ReportMemory pytorch_report_memory __asm__(REPORT_MEMORY);

THREAD_LOCAL void *pytorch_last_tensor;

// In Python, the allocator's own frames would say nothing more.
static StackId stack_of_tensor(void) {
  StackId stack = python_line_capture();
  return LIKELY(stack) ? stack : stack_capture_native();
}

// torch.compile also fills the pool of its graphs before it captures them, which only Python's
// stack tells.
static bool is_for_a_graph(StackId stack) {
  if (captures_are_under_way()) return true;
  if (!stack_has_python(stack)) return stack_table_lacks_python() || cpython_is_unknown();
  return python_has_managed_graph_pool() && stack_python(stack)->manages_graph_pool;
}

static void note_tensor(uint64_t start, int64_t size) {
  StackId stack = stack_of_tensor();
  if (size < 0) {
    suballocations_free(start, 1, stack);
    return;
  }
  pytorch_last_tensor = (void *)(uintptr_t)start;
  suballocation_add((Suballocation){.start = start,
                                    .size = (uint64_t)size,
                                    .made = stack,
                                    .kind = SUBALLOCATION_TENSOR,
                                    .is_uncertain = is_for_a_graph(stack)});
}

HOT_PATH void pytorch_report_memory(void *start, int64_t size, size_t in_use, size_t reserved,
                                    TorchDevice device) {
  static ReportMemory *_Atomic real;
  int saved = errno;
  if (UNLIKELY(!real)) {
    real = (ReportMemory *)lookup_next(REPORT_MEMORY, __builtin_return_address(0));
    dlerror();
  }
  if (LIKELY(device.type == TORCH_DEVICE_CUDA && !session_is_forked))
    note_tensor((uintptr_t)start, size);
  errno = saved;
  if (real) atomic_load (&real)(start, size, in_use, reserved, device);
}

void pytorch_note_block(StackId stack) {
  if (suballocations_exist() || caller_of(stack) != CALLER_FRAMEWORK) return;
  const char *module = caller_module(stack);
  if (module && module_is(module, "libc10_cuda.") && !getenv("PYTORCH_NO_CUDA_MEMORY_CACHING"))
    coverage_expect_tensors(pytorch_tells_exact_sizes());
}
