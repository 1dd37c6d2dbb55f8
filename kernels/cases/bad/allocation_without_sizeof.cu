// The output is allocated in elements, not bytes.
// expect: overflow
// mentions: squares, 1000, sizeof
#include <cstdio>

__global__ void squares(double *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = (double)i * i;
}

int main() {
  const int n = 1000;
  double *out;
  cudaMalloc(&out, n); // <- here
  squares<<<1, 64>>>(out, n);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
