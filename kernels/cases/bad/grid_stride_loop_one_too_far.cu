// A grid-stride loop over a million elements tests with <=.
// expect: overflow
// mentions: fill, 4000000
#include <cstdio>

__global__ void fill(int *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i <= n; i += gridDim.x * blockDim.x) out[i] = i;
}

int main() {
  const int n = 1000000;
  int *out;
  cudaMalloc(&out, n * sizeof(int));
  fill<<<40, 256>>>(out, n); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
