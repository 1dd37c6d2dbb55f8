#include "dryrun/runtime/array.h"
#include "dryrun/runtime/copy.h"

// The memory types of a copy's source and destination, by its kind.
static const struct {
  CUmemorytype from, to;
} types[] = {
    [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

Copy copy_of_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                  size_t height, enum cudaMemcpyKind kind) {
  return (Copy){.srcPtr = {(void *)from, from_pitch, width, height},
                .dstPtr = {to, to_pitch, width, height},
                .extent = {width, height, 1},
                .kind = kind};
}

static Status check_end(CUmemorytype type, cudaArray_t array, struct cudaPitchedPtr memory,
                        struct cudaExtent extent) {
  if (array) return type == CU_MEMORYTYPE_HOST ? cudaErrorInvalidMemcpyDirection : cudaSuccess;
  bool several_rows = extent.height > 1 || extent.depth > 1;
  bool overlapping =
      extent.width > memory.pitch || (extent.depth > 1 && extent.height > memory.ysize);
  return several_rows && overlapping ? cudaErrorInvalidPitchValue : cudaSuccess;
}

#define END(side, type)                                                                            \
  .side##XInBytes = copy->side##Pos.x, .side##Y = copy->side##Pos.y,                               \
  .side##MemoryType = copy->side##Array ? CU_MEMORYTYPE_ARRAY : (type),                            \
  .side##Host = (type) == CU_MEMORYTYPE_HOST ? copy->side##Ptr.ptr : NULL,                         \
  .side##Device = (type) == CU_MEMORYTYPE_HOST ? 0 : (uintptr_t)copy->side##Ptr.ptr,               \
  .side##Array = (CUarray)copy->side##Array, .side##Pitch = copy->side##Ptr.pitch

#define PLANE_OF(copy)                                                                             \
  END(src, types[(copy)->kind].from), END(dst, types[(copy)->kind].to),                            \
      .WidthInBytes = (copy)->extent.width, .Height = (copy)->extent.height

static Status check(const Copy *copy) {
  if ((unsigned)copy->kind >= COUNT_OF(types)) return cudaErrorInvalidMemcpyDirection;
  TRY(check_end(types[copy->kind].from, copy->srcArray, copy->srcPtr, copy->extent));
  return check_end(types[copy->kind].to, copy->dstArray, copy->dstPtr, copy->extent);
}

Status copy_planar(Copy described, const cudaStream_t *stream) {
  const Copy *copy = &described;
  if (!copy->extent.width || !copy->extent.height) return cudaSuccess;
  TRY(check(copy));
  CUDA_MEMCPY2D plane = {PLANE_OF(copy)};
  return stream ? driver->cuMemcpy2DAsync_v2(&plane, *stream)
                : driver->cuMemcpy2DUnaligned_v2(&plane);
}

// A copy that involves an array counts in its elements.
static Status element_bytes(cudaArray_t from, cudaArray_t to, size_t *bytes) {
  *bytes = 1;
  return from || to ? array_element_bytes(from ? from : to, bytes) : cudaSuccess;
}

Status copy_for_driver(const Copy *described, CUDA_MEMCPY3D *translated) {
  REQUIRE(described);
  Copy in_bytes = *described, *copy = &in_bytes;
  if (!copy->extent.width || !copy->extent.height || !copy->extent.depth)
    return ANSWER(translated, (CUDA_MEMCPY3D){0});
  REQUIRE(!copy->srcArray != !copy->srcPtr.ptr && !copy->dstArray != !copy->dstPtr.ptr);
  size_t element;
  TRY(element_bytes(copy->srcArray, copy->dstArray, &element));
  copy->extent.width *= element;
  if (copy->srcArray) copy->srcPos.x *= element;
  if (copy->dstArray) copy->dstPos.x *= element;
  TRY(check(copy));
  *translated = (CUDA_MEMCPY3D){PLANE_OF(copy),         .Depth = copy->extent.depth,
                                .srcZ = copy->srcPos.z, .srcHeight = copy->srcPtr.ysize,
                                .dstZ = copy->dstPos.z, .dstHeight = copy->dstPtr.ysize};
  return cudaSuccess;
}

static enum cudaMemcpyKind kind_between(CUmemorytype from, CUmemorytype to) {
  enum cudaMemcpyKind kind = cudaMemcpyHostToHost;
  while (kind < cudaMemcpyDefault && (types[kind].from != from || types[kind].to != to)) kind++;
  return kind;
}

#define RUNTIME_END(side)                                                                          \
  .side##Array = (cudaArray_t)from->side##Array,                                                   \
  .side##Pos = {from->side##XInBytes / (from->side##Array ? element : 1), from->side##Y,           \
                from->side##Z},                                                                    \
  .side##Ptr = {from->side##Host ? (void *)from->side##Host : (void *)from->side##Device,          \
                from->side##Pitch, 0, from->side##Height}

Status copy_from_driver(const CUDA_MEMCPY3D *from, Copy *copy) {
  size_t element;
  TRY(element_bytes((cudaArray_t)from->srcArray, (cudaArray_t)from->dstArray, &element));
  *copy = (Copy){RUNTIME_END(src), RUNTIME_END(dst),
                 .extent = {from->WidthInBytes / element, from->Height, from->Depth},
                 .kind = kind_between(from->srcMemoryType, from->dstMemoryType)};
  return cudaSuccess;
}
