// Shares the driver with a library that cuwhy cannot see, or with another preload.
#include "support.h"

static void *deep(const char *name) {
  return dlsym(open_library(arguments[0], RTLD_DEEPBIND), name);
}

static CUdeviceptr allocate_unseen(void) {
  return ((CUdeviceptr(*)(void))deep("plugin_allocate"))();
}

static void upload_unseen(CUdeviceptr to, const void *from, size_t size) {
  ((void (*)(CUdeviceptr, const void *, size_t))deep("plugin_upload"))(to, from, size);
}

void unseen_allocation(void) {
  use_device(0);
  CUdeviceptr seen = allocate(), unseen = allocate_unseen();
  OK(launch(load_kernel("store"), unseen, NULL));
  OK(cuMemcpy(seen, unseen, BYTES));
  OK(cuMemFree(unseen));
}

void unseen_reuse_of_freed_address(void) {
  use_device(0);
  CUdeviceptr freed = allocate();
  OK(cuMemFree(freed));
  EXPECT(allocate_unseen() == freed);
  OK(launch(load_kernel("store"), freed, NULL));
}

void unseen_write(void) {
  char bytes[BYTES] = {0};
  use_device(0);
  CUdeviceptr buffer = allocate();
  upload_unseen(buffer, bytes, BYTES);
  OK(cuMemcpyDtoH(bytes, buffer, BYTES));
  OK(launch(load_kernel("store"), buffer, NULL));
}

void unseen_repair_of_host_pointer(void) {
  use_device(0);
  CUdeviceptr table = allocate(), target = allocate();
  void *on_host = malloc(BYTES);
  OK(cuMemcpyHtoD(table, &on_host, sizeof on_host));
  upload_unseen(table, &target, sizeof target);
  OK(launch(load_kernel("follow"), table, NULL));
}

void unseen_stream(void) {
  use_device(0);
  CUstream destroyed; // its handle is soon given out again
  OK(cuStreamCreate(&destroyed, 0));
  OK(cuStreamDestroy(destroyed));
  work_correctly(load_kernel("store"), ((CUstream(*)(void))deep("plugin_stream"))());
}

void both_routes(void) {
  char bytes[BYTES] = {0};
  use_device(0);
  void *driver = open_library("libcuda.so.1", 0);
  __typeof__(cuMemAlloc) *found_allocate = dlsym(driver, "cuMemAlloc_v2");
  __typeof__(cuMemcpyHtoD) *found_upload = dlsym(driver, "cuMemcpyHtoD_v2");
  CUdeviceptr buffer = allocate(), other;
  OK(found_allocate(&other, 2 * BYTES));
  OK(found_upload(buffer, bytes, BYTES));
  OK(cuMemcpyDtoH(bytes, buffer, BYTES));
  OK(cuMemFree(other));
  free_twice();
}
