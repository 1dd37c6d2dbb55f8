// A JIT front end (the way Julia loads the driver) launches one block of 19 x 19 x 5 threads.
// expect: launch-config
// mentions: field, 1805, 1024
// flags: -ldl
#include <cuda.h>
#include <dlfcn.h>
#include <cstdio>

static const char *ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry field(.param .u64 out) {
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [out];
  cvta.to.global.u64 %rd2, %rd1;
  st.global.u32 [%rd2], 1;
  ret;
})";

#define DRIVER(name) ((decltype(&name))dlsym(lib, #name))

int main() {
  void *lib = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!lib) return puts("no driver"), 2;
  CUcontext ctx;
  CUmodule mod;
  CUfunction fn;
  CUdeviceptr out;
  DRIVER(cuInit)(0);
  DRIVER(cuDevicePrimaryCtxRetain)(&ctx, 0);
  DRIVER(cuCtxSetCurrent)(ctx);
  DRIVER(cuModuleLoadData)(&mod, ptx);
  DRIVER(cuModuleGetFunction)(&fn, mod, "field");
  DRIVER(cuMemAlloc_v2)(&out, 19 * 19 * 5 * sizeof(float));
  void *args[] = {&out};
  CUresult r = DRIVER(cuLaunchKernel)(fn, 1, 1, 1, 19, 19, 5, 0, nullptr, args, nullptr); // <- here
  printf("launch returned %d\n", r);
}
