// A driver with a variant of cuMemAlloc that no header has, and that takes other arguments.
#include "support.h"

int cuMemAlloc_v9(const char *text) { return (int)strlen(text); }

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *outcome) {
  *function = strcmp(name, "cuMemAlloc") ? (void *)cuGetProcAddress : (void *)cuMemAlloc_v9;
  return CUDA_SUCCESS;
}
