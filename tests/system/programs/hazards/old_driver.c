// A driver for CUDA 11.8: just enough for NVIDIA's own runtime to find that it is too old.
#include <string.h>

int cuDriverGetVersion(int *version) {
  *version = 11080;
  return 0;
}

static int unsupported(void) { return 801; }

int cuGetProcAddress_v2(const char *name, void **function, int version, long flags, int *found) {
  *function = !strcmp(name, "cuDriverGetVersion")                     ? (void *)cuDriverGetVersion
              : !strcmp(name, "cuGetProcAddress") && version >= 12000 ? (void *)cuGetProcAddress_v2
                                                                      : (void *)unsupported;
  if (found) *found = 0;
  return 0;
}
