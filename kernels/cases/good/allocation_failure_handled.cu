// An oversized cudaMalloc fails, the program checks it, clears the error and falls back to a small buffer.
// expect: clean
#include <cstddef>

__global__ void number_slots(int *slots) { slots[threadIdx.x] = threadIdx.x; }

int main() {
  const size_t wishes[] = {size_t(1) << 44, 4096};
  int *d_cache = nullptr;
  for (size_t bytes : wishes) {
    cudaError_t e = cudaMalloc(&d_cache, bytes);
    if (e == cudaSuccess) break;
    if (e != cudaErrorMemoryAllocation) return 1;
    cudaGetLastError();
    d_cache = nullptr;
  }
  if (!d_cache) return 1;
  number_slots<<<1, 128>>>(d_cache);
  int last = -1;
  cudaMemcpy(&last, d_cache + 127, sizeof last, cudaMemcpyDeviceToHost);
  cudaFree(d_cache);
  return last == 127 && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
