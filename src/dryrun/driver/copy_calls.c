// The driver's many ways to ask for a copy.
#include <string.h>

#include "dryrun/driver/stream.h"

#define HOST CU_MEMORYTYPE_HOST
#define DEVICE CU_MEMORYTYPE_DEVICE
#define UNIFIED CU_MEMORYTYPE_UNIFIED

static CUDA_MEMCPY3D linear(CUmemorytype to_type, uintptr_t to, CUmemorytype from_type,
                            uintptr_t from, size_t size) {
  return (CUDA_MEMCPY3D){
      .srcMemoryType = from_type,
      .srcHost = from_type == HOST ? (void *)from : NULL,
      .srcDevice = from_type == HOST ? 0 : from,
      .dstMemoryType = to_type,
      .dstHost = to_type == HOST ? (void *)to : NULL,
      .dstDevice = to_type == HOST ? 0 : to,
      .WidthInBytes = size,
      .Height = 1,
      .Depth = 1,
  };
}

#define SIDE_FROM(flat, side)                                                                      \
  .side##XInBytes = (flat)->side##XInBytes, .side##Y = (flat)->side##Y,                            \
  .side##MemoryType = (flat)->side##MemoryType, .side##Host = (flat)->side##Host,                  \
  .side##Device = (flat)->side##Device, .side##Array = (flat)->side##Array,                        \
  .side##Pitch = (flat)->side##Pitch

static CUDA_MEMCPY3D planar(const CUDA_MEMCPY2D *flat) {
  return (CUDA_MEMCPY3D){SIDE_FROM(flat, src), SIDE_FROM(flat, dst),
                         .WidthInBytes = flat->WidthInBytes, .Height = flat->Height, .Depth = 1};
}

static Status submit(CUDA_MEMCPY3D copy, CUstream stream) {
  return stream_submit(stream, &(Work){CU_GRAPH_NODE_TYPE_MEMCPY, .copy = copy});
}

static Status and_wait(Status submitted) {
  TRY(submitted);
  return stream_wait_for_copy();
}

InContext sim_cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return submit(linear(UNIFIED, to, UNIFIED, from, size), stream);
}

InContext sim_cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return submit(linear(DEVICE, to, HOST, (uintptr_t)from, size), stream);
}

InContext sim_cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return submit(linear(HOST, (uintptr_t)to, DEVICE, from, size), stream);
}

InContext sim_cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return submit(linear(DEVICE, to, DEVICE, from, size), stream);
}

InContext sim_cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                                CUcontext from_context, size_t size, CUstream stream) {
  (void)to_context, (void)from_context; // addresses are unified, and tell their own device
  return sim_cuMemcpyDtoDAsync_v2(to, from, size, stream);
}

InContext sim_cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream) {
  REQUIRE(copy);
  return submit(planar(copy), stream);
}

InContext sim_cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *copy, CUstream stream) {
  REQUIRE(copy);
  return submit(*copy, stream);
}

InContext sim_cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *peer, CUstream stream) {
  CUDA_MEMCPY3D copy; // the same, with its reserved members where the contexts are
  _Static_assert(sizeof copy == sizeof *peer, "the two layouts agree");
  REQUIRE(peer);
  memcpy(&copy, peer, sizeof copy);
  return submit(copy, stream);
}

InContext sim_cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return and_wait(sim_cuMemcpyAsync(to, from, size, NULL));
}

InContext sim_cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size) {
  return and_wait(sim_cuMemcpyHtoDAsync_v2(to, from, size, NULL));
}

InContext sim_cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size) {
  return and_wait(sim_cuMemcpyDtoHAsync_v2(to, from, size, NULL));
}

InContext sim_cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return and_wait(sim_cuMemcpyDtoDAsync_v2(to, from, size, NULL));
}

InContext sim_cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t size) {
  return and_wait(sim_cuMemcpyPeerAsync(to, to_context, from, from_context, size, NULL));
}

InContext sim_cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy) {
  return and_wait(sim_cuMemcpy2DAsync_v2(copy, NULL));
}

InContext sim_cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D *copy) { return sim_cuMemcpy2D_v2(copy); }

InContext sim_cuMemcpy3D_v2(const CUDA_MEMCPY3D *copy) {
  return and_wait(sim_cuMemcpy3DAsync_v2(copy, NULL));
}

InContext sim_cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *copy) {
  return and_wait(sim_cuMemcpy3DPeerAsync(copy, NULL));
}

#if CUDA_VERSION >= 12080
InContext sim_cuMemcpyBatchAsync_v2(CUdeviceptr *tos, CUdeviceptr *froms, size_t *sizes,
                                    size_t count, CUmemcpyAttributes *attributes, size_t *firsts,
                                    size_t attribute_count, CUstream stream) {
  REQUIRE(tos && froms && sizes && count && attributes && firsts && attribute_count);
  REQUIRE(stream != CU_STREAM_LEGACY && (stream || call_is_per_thread()));
  for (size_t i = 0; i < count; i++) {
    CUDA_MEMCPY3D copy = linear(UNIFIED, tos[i], UNIFIED, froms[i], sizes[i]);
    TRY(copy_check(&copy, false));
  }
  for (size_t i = 0; i < count; i++) TRY(sim_cuMemcpyAsync(tos[i], froms[i], sizes[i], stream));
  return CUDA_SUCCESS;
}

InContext sim_cuMemcpyBatchAsync(CUdeviceptr *tos, CUdeviceptr *froms, size_t *sizes, size_t count,
                                 CUmemcpyAttributes *attributes, size_t *firsts,
                                 size_t attribute_count, size_t *failed, CUstream stream) {
  if (failed) *failed = SIZE_MAX;
  return sim_cuMemcpyBatchAsync_v2(tos, froms, sizes, count, attributes, firsts, attribute_count,
                                   stream);
}
#endif
