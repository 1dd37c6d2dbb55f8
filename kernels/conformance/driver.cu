#include "conformance.cuh"

#include <dlfcn.h>

static const char ptx[] = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .global .align 4 .u32 table[8];
.visible .entry two(.param .u32 count, .param .u64 out) { ret; }
)";

static CUcontext start() {
  CUcontext context;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  return context;
}

static void contexts() {
  CUdevice device;
  CUcontext context, current;
  CUdeviceptr address;
  CUmemorytype type;
  CALL(cuDeviceGet(&device, 0));
  CALL(cuInit(1));
  CALL(cuInit(0));
  CALL(cuDeviceGet(&device, 99));
  CALL(cuCtxGetDevice(&device));
  CALL(cuMemAlloc(&address, 4));
  CALL(cuStreamSynchronize(nullptr));
  CALL(cuCtxPopCurrent(&current));
  CALL(cuCtxCreate(&context, nullptr, 0, 0));
  CALL(cuMemAlloc(&address, 0));
  CALL(cuMemAlloc(&address, 4));
  CALL(cuCtxPopCurrent(&current));
  SHOW(current == context);
  CALL(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
  CALL(cuMemFree(address));
  CALL(cuCtxPushCurrent(context));
  CALL(cuCtxDestroy(context));
  CALL(cuCtxGetCurrent(&current));
  SHOW(current == nullptr);
  CALL(cuDevicePrimaryCtxRelease(0));
  start();
  CALL(cuDevicePrimaryCtxReset(0));
  CALL(cuMemAlloc(&address, 4));
}

static void entry_points() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW), *function;
  CUdriverProcAddressQueryResult found;
  auto gives = [&](const char *name, int version, int flags, const char *symbol) {
    CUresult result = cuGetProcAddress(name, &function, version, flags, &found);
    printf("%s at %d, flags %d: result %d, status %d, is %s: %d\n", name, version, flags, result, found, symbol, function == dlsym(library, symbol));
  };
  gives("cuMemAlloc", 12000, 0, "cuMemAlloc_v2");
  gives("cuMemcpyHtoD", 12000, 2, "cuMemcpyHtoD_v2_ptds");
  gives("cuLaunchKernel", 12000, 2, "cuLaunchKernel_ptsz");
  gives("cuCtxSynchronize", 12000, 0, "cuCtxSynchronize");
  gives("cuCtxSynchronize", 13000, 0, "cuCtxSynchronize_v2");
  gives("cuGetProcAddress", 11030, 0, "cuGetProcAddress");
  gives("cuKernelGetName", 12000, 0, "nothing");
  gives("cuMemAlloc_v2", 12000, 0, "nothing");
  gives("", 12000, 0, "nothing");
}

static void modules() {
  start();
  CUmodule module;
  CUfunction function;
  CUdeviceptr address = 0;
  size_t offset, size;
  int count = 1;
  CALL(cuModuleLoadData(&module, "not an image"));
  CALL(cuModuleLoadData(&module, ".version 99.0\n.target sm_75\n.address_size 64\n"));
  CALL(cuModuleLoadData(&module, ".version 8.7\n.target sm_120\n.address_size 64\n"));
  CALL(cuModuleLoad(&module, "/nonexistent.cubin"));
  CALL(cuModuleLoadData(&module, ptx));
  CALL(cuModuleGetFunction(&function, module, "three"));
  CALL(cuModuleGetFunction(&function, module, "two"));
  CALL(cuFuncGetParamInfo(function, 1, &offset, &size));
  SHOW(offset * 100 + size);
  CALL(cuModuleGetGlobal(&address, &size, module, "chair"));
  CALL(cuModuleGetGlobal(&address, &size, module, "table"));
  SHOW(size);
  void *arguments[] = {&count, &address};
  char packed[16] = {};
  size = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  CALL(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  CALL(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
  CALL(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, extra));
  CALL(cuLaunchKernel(function, 1, 1, 1, 64, 64, 1, 0, nullptr, arguments, nullptr));
  CALL(cuLaunchKernel(nullptr, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  CALL(cuCtxSynchronize());
  CALL(cuModuleUnload(module));

  CUlibrary library;
  CUkernel kernel;
  const char *name;
  CALL(cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  CALL(cuLibraryGetKernel(&kernel, library, "two"));
  CALL(cuKernelGetFunction(&function, kernel));
  CALL(cuFuncGetName(&name, (CUfunction)kernel));
  CALL(cuKernelGetName(&name, (CUkernel)function));
  CALL(cuFuncGetAttribute(&count, CU_FUNC_ATTRIBUTE_NUM_REGS, (CUfunction)kernel));
  CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor(&count, (CUfunction)kernel, 32, 0));
  CALL(cuLibraryGetManaged(&address, &size, library, "table"));
  CALL(cuLibraryGetModule(&module, library));
  CALL(cuModuleUnload(module));
  CALL(cuLibraryUnload(library));
}

static void pointers_and_stream_writes() {
  start();
  CUdeviceptr device, base;
  unsigned *pinned, value;
  size_t size;
  void *host;
  CALL(cuMemAlloc(&device, 400));
  CALL(cuMemAllocHost((void **)&pinned, 8));
  CALL(cuMemGetAddressRange(&base, &size, device + 8));
  SHOW(size + base - device);
  CALL(cuMemGetAddressRange(&base, &size, device + 400));
  CALL(cuMemGetAddressRange(&base, &size, (CUdeviceptr)pinned));
  CALL(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)&size));
  CALL(cuPointerGetAttribute(&host, CU_POINTER_ATTRIBUTE_HOST_POINTER, device));
  CALL(cuMemsetD32(device + 2, 1, 4));
  CALL(cuMemsetD16(device, 0x1234, 200));
  CALL(cuMemcpyDtoH(&value, device + 396, 4));
  SHOW(value);
  CALL(cuStreamWriteValue32(nullptr, (CUdeviceptr)pinned + 2, 5, 0));
  CALL(cuStreamWriteValue32(nullptr, (CUdeviceptr)&value, 5, 0));
  CALL(cuStreamWriteValue32(nullptr, (CUdeviceptr)pinned, 5, 0));
  CALL(cuCtxSynchronize());
  SHOW(*pinned);
}

static void virtual_memory() {
  start();
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
  CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle;
  CUdeviceptr base;
  size_t step;
  unsigned value = 77;
  CALL(cuMemGetAllocationGranularity(&step, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  SHOW(step);
  CALL(cuMemAddressReserve(&base, 100, 0, 0, 0));
  CALL(cuMemAddressReserve(&base, 3 * step, 0, 0, 0));
  CALL(cuMemCreate(&handle, 4096, &properties, 0));
  CALL(cuMemCreate(&handle, step, &properties, 0));
  CALL(cuMemcpyHtoD(base, &value, 4));
  CALL(cuMemMap(base, step, 0, handle, 0));
  CALL(cuMemMap(base, step, 0, handle, 0));
  CALL(cuMemMap(base + step, step, 0, handle, 0));
  CALL(cuMemRelease(handle));
  CALL(cuMemSetAccess(base, 3 * step, &access, 1));
  CALL(cuMemSetAccess(base, 2 * step, &access, 1));
  CALL(cuMemcpyHtoD(base + step - 2, &value, 4));
  CALL(cuMemcpyDtoH(&value, base + 2 * step - 2, 2));
  SHOW(value);
  CALL(cuMemcpyHtoD(base + 2 * step - 2, &value, 4));
  CALL(cuMemFree(base));
  CALL(cuMemAddressFree(base, 3 * step));
  CALL(cuMemUnmap(base, 2 * step));
  CALL(cuMemAddressFree(base, 3 * step));
}

int main() { return run({GROUP(contexts), GROUP(entry_points), GROUP(modules), GROUP(pointers_and_stream_writes), GROUP(virtual_memory)}); }
