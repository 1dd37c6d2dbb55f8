// Memsets.
#include <string.h>

#include "dryrun/driver/log.h"
#include "dryrun/driver/stream.h"

static Status locate(const CUDA_MEMSET_NODE_PARAMS *fill, bool for_graph, Allocation **allocation) {
  size_t unit = fill->elementSize, row, size;
  REQUIRE((unit == 1 || unit == 2 || unit == 4) && fill->dst && fill->dst % unit == 0);
  REQUIRE(!__builtin_mul_overflow(fill->width, unit, &row));
  REQUIRE(fill->height == 1 || (fill->pitch >= row && fill->pitch % unit == 0));
  REQUIRE(!__builtin_mul_overflow(fill->height - 1, fill->pitch, &size));
  REQUIRE(!__builtin_add_overflow(size, row, &size));
  *allocation = for_graph ? memory_find_even_dormant(fill->dst) : memory_find(fill->dst);
  if (!*allocation && !settings()->pageable_access)
    return log_rejection(CUDA_ERROR_INVALID_VALUE, "invalid memset range - no allocation found "
                                                   "and cudaDevAttrPageableMemoryAccess is false");
  if (*allocation && !memory_holds(*allocation, fill->dst, size))
    return log_rejection(CUDA_ERROR_INVALID_VALUE, "Memset extends beyond allocation range");
  return CUDA_SUCCESS;
}

Status fill_check(const CUDA_MEMSET_NODE_PARAMS *fill, bool for_graph) {
  Allocation *allocation;
  return fill->width && fill->height ? locate(fill, for_graph, &allocation) : CUDA_SUCCESS;
}

static void fill_row(unsigned char *row, const CUDA_MEMSET_NODE_PARAMS *fill) {
  size_t size = fill->width * fill->elementSize;
  memcpy(row, &fill->value, fill->elementSize);
  for (size_t done = fill->elementSize; done < size; done *= 2)
    memcpy(row + done, row, min_u64(done, size - done));
}

Status fill_run(const CUDA_MEMSET_NODE_PARAMS *fill) {
  Allocation *allocation;
  if (!fill->width || !fill->height) return CUDA_SUCCESS;
  TRY(locate(fill, false, &allocation));
  if (allocation && fill->value == 0 && memory_is_still_zero(allocation)) return CUDA_SUCCESS;
  unsigned char *first = allocation ? memory_bytes(allocation, fill->dst) : (void *)fill->dst;
  if (allocation) allocation->written = true;
  for (size_t y = 0; y < fill->height; y++) fill_row(first + y * fill->pitch, fill);
  return CUDA_SUCCESS;
}

static Status submit(CUdeviceptr to, size_t pitch, unsigned value, unsigned unit, size_t width,
                     size_t height, CUstream stream) {
  return stream_submit(
      stream, &(Work){CU_GRAPH_NODE_TYPE_MEMSET, .fill = {to, pitch, value, unit, width, height}});
}

InContext sim_cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  return submit(to, 0, value, sizeof value, count, 1, NULL);
}

InContext sim_cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return submit(to, 0, value, sizeof value, count, 1, stream);
}

InContext sim_cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                              size_t height) {
  return submit(to, pitch, value, sizeof value, width, height, NULL);
}

InContext sim_cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                                size_t height, CUstream stream) {
  return submit(to, pitch, value, sizeof value, width, height, stream);
}

InContext sim_cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) {
  return submit(to, 0, value, sizeof value, count, 1, NULL);
}

InContext sim_cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count,
                               CUstream stream) {
  return submit(to, 0, value, sizeof value, count, 1, stream);
}

InContext sim_cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                               size_t height) {
  return submit(to, pitch, value, sizeof value, width, height, NULL);
}

InContext sim_cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                                 size_t height, CUstream stream) {
  return submit(to, pitch, value, sizeof value, width, height, stream);
}

InContext sim_cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
  return submit(to, 0, value, sizeof value, count, 1, NULL);
}

InContext sim_cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return submit(to, 0, value, sizeof value, count, 1, stream);
}

InContext sim_cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                               size_t height) {
  return submit(to, pitch, value, sizeof value, width, height, NULL);
}

InContext sim_cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                                 size_t height, CUstream stream) {
  return submit(to, pitch, value, sizeof value, width, height, stream);
}
