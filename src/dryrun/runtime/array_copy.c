// Copies to and from arrays.
#include "dryrun/runtime/array.h"
#include "dryrun/runtime/copy.h"

typedef enum cudaMemcpyKind Kind;

static Copy to_array(cudaArray_const_t array, size_t x, size_t y, Copy copy) {
  copy.dstArray = (cudaArray_t)array;
  copy.dstPos = (struct cudaPos){x, y, 0};
  return copy;
}

static Copy from_array(cudaArray_const_t array, size_t x, size_t y, Copy copy) {
  copy.srcArray = (cudaArray_t)array;
  copy.srcPos = (struct cudaPos){x, y, 0};
  return copy;
}

InContext sim_cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from,
                                  size_t pitch, size_t width, size_t height, Kind kind) {
  Copy rows = copy_of_rows(NULL, width, from, pitch, width, height, kind);
  return copy_planar(to_array(to, x, y, rows), NULL);
}

InContext sim_cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from,
                                       size_t pitch, size_t width, size_t height, Kind kind,
                                       cudaStream_t stream) {
  Copy rows = copy_of_rows(NULL, width, from, pitch, width, height, kind);
  return copy_planar(to_array(to, x, y, rows), &stream);
}

InContext sim_cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                    size_t y, size_t width, size_t height, Kind kind) {
  Copy rows = copy_of_rows(to, pitch, NULL, width, width, height, kind);
  return copy_planar(from_array(from, x, y, rows), NULL);
}

InContext sim_cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                         size_t y, size_t width, size_t height, Kind kind,
                                         cudaStream_t stream) {
  Copy rows = copy_of_rows(to, pitch, NULL, width, width, height, kind);
  return copy_planar(from_array(from, x, y, rows), &stream);
}

InContext sim_cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                       cudaArray_const_t from, size_t from_x, size_t from_y,
                                       size_t width, size_t height, Kind kind) {
  Copy rows = copy_of_rows(NULL, width, NULL, width, width, height, kind);
  return copy_planar(to_array(to, to_x, to_y, from_array(from, from_x, from_y, rows)), NULL);
}

// The older calls run on from the end of one row into the next.
static Status copy_run_of_bytes(cudaArray_const_t array, size_t x, size_t y, char *memory,
                                size_t size, Kind kind, bool into_array) {
  struct cudaExtent extent;
  size_t element;
  TRY(sim_cudaArrayGetInfo(NULL, &extent, NULL, (cudaArray_t)array));
  TRY(array_element_bytes(array, &element));
  size_t row = extent.width * element;
  REQUIRE(x < row);
  for (size_t done = 0; done < size; x = 0) {
    size_t width = min_u64(row - x, size - done), height = width == row ? (size - done) / row : 1;
    TRY(into_array
            ? sim_cudaMemcpy2DToArray((cudaArray_t)array, x, y, memory + done, width, width, height,
                                      kind)
            : sim_cudaMemcpy2DFromArray(memory + done, width, array, x, y, width, height, kind));
    done += width * height;
    y += height;
  }
  return cudaSuccess;
}

InContext sim_cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t size,
                                Kind kind) {
  return copy_run_of_bytes(to, x, y, (char *)from, size, kind, true);
}

InContext sim_cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                  Kind kind) {
  return copy_run_of_bytes(from, x, y, to, size, kind, false);
}
