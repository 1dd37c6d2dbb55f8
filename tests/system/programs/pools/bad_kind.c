// An extension of the user's, whose call the runtime rejects by itself.
#include <cuda_runtime_api.h>

void copy_with_bad_kind(void) {
  int value = 0;
  cudaMemcpy(&value, &value, sizeof value, 9);
}

#ifdef IN_CONSTRUCTOR // as torch.ops.load_library does, nothing looks a function up
__attribute__((constructor)) static void run(void) {
  cudaDeviceSynchronize();
  copy_with_bad_kind();
}
#endif
