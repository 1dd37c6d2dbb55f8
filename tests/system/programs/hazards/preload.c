// Another interposer, which prints each allocation. It may hook dlsym too, the way most do.
#include "support.h"

static void *libc_dlsym(void *handle, const char *name) {
  __typeof__(dlsym) *real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  if (!real) real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
  return real(handle, name);
}

static CUresult print_and_allocate(CUdeviceptr *buffer, size_t size) {
  printf("allocating %zu\n", size);
  return ((__typeof__(cuMemAlloc) *)libc_dlsym(RTLD_NEXT, "cuMemAlloc_v2"))(buffer, size);
}

CUresult cuMemAlloc(CUdeviceptr *buffer, size_t size) { return print_and_allocate(buffer, size); }

#ifdef HOOKS_DLSYM
void *dlsym(void *handle, const char *name) {
  return strcmp(name, "cuMemAlloc_v2") ? libc_dlsym(handle, name) : (void *)print_and_allocate;
}
#endif
