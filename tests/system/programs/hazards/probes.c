// Calls that fail in correct programs. Built as a library too, where it stands for a framework.
#include "support.h"

// As the runtime does on a new thread: call, and make a context only when told that there is none.
void retry_without_context(void) {
  CUresult (*allocate_async)(CUdeviceptr *, size_t, CUstream);
  CUdeviceptr buffer;
  OK(cuInit(0));
  OK(cuGetProcAddress("cuMemAllocAsync", (void **)&allocate_async, 11020, 0, NULL));
  EXPECT(allocate_async(&buffer, BYTES, NULL) == CUDA_ERROR_INVALID_CONTEXT);
  use_device(0);
  OK(allocate_async(&buffer, BYTES, NULL));
}

void try_a_kind_of_memory(void) {
  CUmemGenericAllocationHandle handle;
  use_device(0);
  EXPECT(cuMemCreate(&handle, 1, &(CUmemAllocationProp){0}, 0) != CUDA_SUCCESS);
}

void free_again(void) {
  use_device(0);
  CUdeviceptr buffer = allocate();
  OK(cuMemFree(buffer));
  EXPECT(cuMemFree(buffer) != CUDA_SUCCESS);
}
