// An empty batch rounds up to a grid of zero blocks, and the error is only noticed after a later, valid launch.
// expect: launch-config
// mentions: flag_parcels, grid
#include <cstdio>

__global__ void flag_parcels(int *flags, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) flags[i] = 1;
}
__global__ void close_day(int *flags) { flags[0] = -1; }

int main() {
  const int parcels_per_van[] = {140, 0, 75};
  int *d_flags;
  cudaMalloc(&d_flags, 256 * sizeof(int));
  for (int n : parcels_per_van) flag_parcels<<<(n + 63) / 64, 64>>>(d_flags, n); // <- here
  close_day<<<1, 1>>>(d_flags);
  cudaError_t e = cudaGetLastError();
  if (e != cudaSuccess) printf("closing the day failed: %s\n", cudaGetErrorString(e));
  cudaFree(d_flags);
  return e != cudaSuccess;
}
