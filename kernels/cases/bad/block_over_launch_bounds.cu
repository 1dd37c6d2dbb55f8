// The kernel promises at most 128 threads a block and is launched with 256.
// expect: launch-config
// mentions: iota, 256, 128, __launch_bounds__
#include <cstdio>

__global__ void __launch_bounds__(128) iota(int *out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  int *out;
  cudaMalloc(&out, 256 * sizeof(int));
  iota<<<1, 256>>>(out); // <- here
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
}
