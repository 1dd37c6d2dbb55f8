// Allocations and memsets that are more than a driver call under another name.
#include "dryrun/runtime/registry.h"

InContext sim_cudaMalloc(void **address, size_t size) {
  REQUIRE(address);
  if (size == 0) return ANSWER(address, NULL);
  return driver->cuMemAlloc_v2((CUdeviceptr *)address, size);
}

InContext sim_cudaMallocManaged(void **address, size_t size, unsigned flags) {
  REQUIRE(address);
  if (size == 0) return ANSWER(address, NULL);
  return driver->cuMemAllocManaged((CUdeviceptr *)address, size, flags);
}

InContext sim_cudaMallocHost(void **address, size_t size) {
  return driver->cuMemHostAlloc(address, size, 0);
}

InContext sim_cudaMallocPitch(void **address, size_t *pitch, size_t width, size_t height) {
  REQUIRE(address && pitch);
  if (width && height)
    return driver->cuMemAllocPitch_v2((CUdeviceptr *)address, pitch, width, height, 4);
  *pitch = 0;
  return ANSWER(address, NULL);
}

InContext sim_cudaMalloc3D(struct cudaPitchedPtr *out, struct cudaExtent extent) {
  REQUIRE(out);
  TRY(sim_cudaMallocPitch(&out->ptr, &out->pitch, extent.width, extent.height * extent.depth));
  out->xsize = extent.width;
  out->ysize = extent.height;
  return cudaSuccess;
}

InContext sim_cudaGetSymbolAddress(void **address, const void *symbol) {
  REQUIRE(address);
  return registry_variable(symbol, (CUdeviceptr *)address, &(size_t){0});
}

InContext sim_cudaGetSymbolSize(size_t *size, const void *symbol) {
  REQUIRE(size);
  return registry_variable(symbol, &(CUdeviceptr){0}, size);
}

InContext sim_cudaPointerGetAttributes(struct cudaPointerAttributes *out, const void *pointer) {
  REQUIRE(out);
  *out = (struct cudaPointerAttributes){0};
  unsigned type = 0, managed = false;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                 CU_POINTER_ATTRIBUTE_HOST_POINTER};
  void *answers[] = {&type, &managed, &out->device, &out->devicePointer, &out->hostPointer};
  TRY(driver->cuPointerGetAttributes(COUNT_OF(asked), asked, answers, (uintptr_t)pointer));
  out->type = managed ? cudaMemoryTypeManaged : type;
  return cudaSuccess;
}

InContext sim_cudaMemset(void *to, int value, size_t size) {
  return size ? driver->cuMemsetD8_v2((uintptr_t)to, value, size) : cudaSuccess;
}

InContext sim_cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream) {
  return size ? driver->cuMemsetD8Async((uintptr_t)to, value, size, stream) : cudaSuccess;
}

// `stream` is NULL for a synchronous call.
static Status fill_rows(uintptr_t to, size_t pitch, int value, size_t width, size_t height,
                        const cudaStream_t *stream) {
  if (!width || !height) return cudaSuccess;
  return stream ? driver->cuMemsetD2D8Async(to, pitch, value, width, height, *stream)
                : driver->cuMemsetD2D8_v2(to, pitch, value, width, height);
}

static Status fill_box(struct cudaPitchedPtr to, int value, struct cudaExtent box,
                       const cudaStream_t *stream) {
  uintptr_t first = (uintptr_t)to.ptr;
  if (box.height == to.ysize)
    return fill_rows(first, to.pitch, value, box.width, box.height * box.depth, stream);
  REQUIRE(box.depth <= 1 || box.height < to.ysize);
  for (size_t z = 0; z < box.depth; z++)
    TRY(fill_rows(first + z * to.pitch * to.ysize, to.pitch, value, box.width, box.height, stream));
  return cudaSuccess;
}

InContext sim_cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
  return fill_rows((uintptr_t)to, pitch, value, width, height, NULL);
}

InContext sim_cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                                cudaStream_t stream) {
  return fill_rows((uintptr_t)to, pitch, value, width, height, &stream);
}

InContext sim_cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent box) {
  return fill_box(to, value, box, NULL);
}

InContext sim_cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent box,
                                cudaStream_t stream) {
  return fill_box(to, value, box, &stream);
}
