// The y dimension of a grid ends at 65535.
// expect: launch-config
// mentions: clear_rows, 70000, 65535
#include <cstdio>

__global__ void clear_rows(float *samples) { samples[blockIdx.y * blockDim.x + threadIdx.x] = 0; }

int main() {
  const int rows = 70000, features = 32;
  float *samples;
  cudaMalloc(&samples, rows * features * sizeof(float));
  clear_rows<<<dim3(1, rows), features>>>(samples); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
