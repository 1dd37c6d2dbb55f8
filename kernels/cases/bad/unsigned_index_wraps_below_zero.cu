// threadIdx.x is unsigned, so the halo cell at index -1 becomes index 4294967295.
// expect: overflow
// mentions: set_left_wall
#include <cstdio>

__global__ void set_left_wall(double *interior, int stride) { interior[threadIdx.x * stride - 1] = 100; }

int main() {
  const int size = 64, stride = size + 2;
  double *grid;
  cudaMalloc(&grid, stride * stride * sizeof(double));
  set_left_wall<<<1, size>>>(grid + stride + 1, stride); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
