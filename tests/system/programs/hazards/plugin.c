// A library that is linked to the driver, for programs to open.
#include "support.h"

// Wraps libc's function, as many preloads and plugins do.
int rand(void) { return -1; }

void look_around(void) {
  void *next = dlsym(RTLD_NEXT, "rand");
  printf("next is libc's: %d\n", next == dlsym(open_library("libc.so.6", 0), "rand"));
  printf("sees itself: %d\n", !!dlsym(RTLD_DEFAULT, "look_around"));
  printf("sees its driver: %d %d\n", !!dlsym(RTLD_DEFAULT, "cuInit"), !!dlsym(RTLD_NEXT, "cuInit"));
}

void misbehave(void) {
  use_device(0);
  free_twice();
}

CUdeviceptr plugin_allocate(void) { return allocate(); }
void plugin_upload(CUdeviceptr to, const void *from, size_t size) {
  OK(cuMemcpyHtoD(to, from, size));
}
CUstream plugin_stream(void) {
  CUstream stream;
  OK(cuStreamCreate(&stream, 0));
  return stream;
}
