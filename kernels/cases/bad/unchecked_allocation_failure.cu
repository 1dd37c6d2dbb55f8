// A cudaMalloc far larger than the GPU fails unnoticed and the null result later shows up as an illegal address.
// expect: bad-pointer or api-error
// mentions: cudaMalloc, memory
#include <cstdio>

__global__ void clear_diagonal(double *distance, size_t towns) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < towns) distance[i * towns + i] = 0;
}

int main() {
  const size_t towns = 1 << 20;
  double *d_distance = nullptr;
  cudaMalloc(&d_distance, towns * towns * sizeof(double)); // <- here
  clear_diagonal<<<1, 32>>>(d_distance, towns);
  cudaError_t e = cudaDeviceSynchronize();
  if (e != cudaSuccess) {
    printf("kernel failed: %s\n", cudaGetErrorString(e));
    return 1;
  }
  cudaFree(d_distance);
  return 0;
}
