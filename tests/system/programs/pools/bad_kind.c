// An extension of the user's, whose call the runtime rejects by itself.
#include <cuda_runtime_api.h>

void copy_with_bad_kind(void) {
  int value = 0;
  cudaMemcpy(&value, &value, sizeof value, 9);
}

#ifdef AS_OPERATOR
void register_operator(void (*function)(void));

__attribute__((constructor)) static void on_load(void) { register_operator(copy_with_bad_kind); }
#endif
