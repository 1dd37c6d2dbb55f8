// Calls whose outcome depends on the machine, and calls that make no sense.
#include "support.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

void host_pointers(void) {
  use_device(0);
  void *on_host = malloc(BYTES);
  CUdeviceptr table = allocate();
  OK(cuMemcpyHtoD(table, &on_host, sizeof on_host));
  OK(launch(load_kernel("follow"), table, NULL));
  OK(launch(load_kernel("store"), (CUdeviceptr)on_host, NULL));
}

void two_devices(void) {
  CUdeviceptr buffers[2];
  for (int device = 0; device < 2; device++) {
    use_device(device);
    buffers[device] = allocate();
    OK(launch(load_kernel("store"), buffers[device], NULL));
  }
  OK(cuMemcpy(buffers[1], buffers[0], BYTES));
  OK(cuDevicePrimaryCtxReset(0));
  OK(launch(load_kernel("store"), buffers[1], NULL));
  OK(cuMemFree(buffers[1]));
}

void three_launches(void) {
  use_device(0);
  CUfunction store = load_kernel("store"), follow = load_kernel("follow");
  CUdeviceptr table = allocate(), target = allocate();
  OK(cuMemcpyHtoD(table, &target, sizeof target));
  printf("%d\n", launch(store, target, NULL));
  printf("%d\n", launch(follow, table, NULL));
  launch(store, target, NULL);
  printf("%d\n", cuCtxSynchronize());
}

void protected_pinned_memory(void) {
  use_device(0);
  size_t page = sysconf(_SC_PAGESIZE);
  CUdeviceptr *table;
  OK(cuMemAllocHost((void **)&table, 1 << 21));
  *table = allocate();
  OK(mprotect(table, page, PROT_NONE));
  OK(launch(load_kernel("follow"), (CUdeviceptr)table, NULL));
}

static void deny_reading_own_memory(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
           &(struct sock_fprog){sizeof rules / sizeof *rules, rules}));
}

void in_a_sandbox(void) {
  deny_reading_own_memory();
  protected_pinned_memory();
  host_pointers();
}

#define SHOW(call) printf("%s = %d\n", #call, call)

static void garbage_memory(CUdeviceptr buffer) {
  char bytes[BYTES] = {0};
  CUdeviceptr out;
  SHOW(cuMemAlloc(NULL, BYTES));
  SHOW(cuMemAlloc(&out, 0));
  SHOW(cuMemAlloc(&out, SIZE_MAX));
  SHOW(cuMemAllocPitch(&out, NULL, SIZE_MAX, SIZE_MAX, 3));
  SHOW(cuMemAllocHost(NULL, BYTES));
  SHOW(cuMemHostRegister(NULL, SIZE_MAX, ~0u));
  SHOW(cuMemFree(1));
  SHOW(cuMemFree(UINT64_MAX));
  SHOW(cuMemFreeHost(bytes));
  SHOW(cuMemUnmap(buffer, SIZE_MAX));
  SHOW(cuMemGetAddressRange(NULL, NULL, buffer));
  SHOW(cuPointerGetAttributes(1, NULL, NULL, buffer));
  SHOW(cuMemcpyHtoD(0, bytes, BYTES));
  SHOW(cuMemcpyHtoD(buffer, NULL, 0));
  SHOW(cuMemcpyHtoD(buffer, bytes, SIZE_MAX));
  SHOW(cuMemcpyDtoD(UINT64_MAX, UINT64_MAX, 2));
  SHOW(cuMemcpy2D(NULL));
  SHOW(cuMemcpy3D(NULL));
  SHOW(cuMemsetD32(buffer + 1, 0, SIZE_MAX));
  SHOW(cuMemsetD2D8(buffer, 0, 0, SIZE_MAX, SIZE_MAX));
  CUDA_MEMCPY3D copy;
  memset(&copy, 0xff, sizeof copy);
  SHOW(cuMemcpy3D(&copy));
}

static void garbage_code(CUdeviceptr buffer) {
  CUfunction store = load_kernel("store"), function;
  CUmodule module;
  void *parameters[] = {&buffer}, *no_buffer[] = {CU_LAUNCH_PARAM_END};
  SHOW(cuModuleLoadData(&module, NULL));
  SHOW(cuModuleLoadData(&module, "not an image of any kind"));
  SHOW(cuModuleLoad(&module, NULL));
  SHOW(cuModuleGetFunction(&function, NULL, NULL));
  SHOW(cuModuleUnload(NULL));
  SHOW(launch(NULL, buffer, NULL));
  SHOW(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  SHOW(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, no_buffer));
  SHOW(cuLaunchKernel(store, 0, 0, 0, 0, 0, 0, 0, NULL, parameters, NULL));
  SHOW(cuLaunchKernel(store, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u, ~0u, NULL, parameters, NULL));
  SHOW(cuLaunchKernelEx(NULL, store, parameters, NULL));
}

static void garbage_handles(void) {
  SHOW(cuStreamCreate(NULL, 0));
  SHOW(cuStreamDestroy(NULL));
  SHOW(cuEventRecord(NULL, NULL));
  SHOW(cuGraphInstantiate(NULL, NULL, 0));
  SHOW(cuGraphLaunch(NULL, NULL));
  SHOW(cuGraphExecKernelNodeSetParams(NULL, NULL, NULL));
  SHOW(cuGetProcAddress(NULL, NULL, 0, 0, NULL));
  SHOW(cuDevicePrimaryCtxRetain(NULL, -1));
  SHOW(cuDevicePrimaryCtxRelease(1 << 30));
  SHOW(cuCtxDestroy(NULL));
}

void garbage(void) {
  CUdeviceptr buffer;
  SHOW(cuMemAlloc(&buffer, BYTES));
  SHOW(cuInit(~0u));
  use_device(0);
  buffer = allocate();
  garbage_memory(buffer);
  garbage_code(buffer);
  garbage_handles();
  CUfunction store = load_kernel("store");
  OK(cuCtxSetCurrent(NULL));
  SHOW(launch(store, buffer, NULL));
  SHOW(cuCtxSynchronize());
}
