// The grid is rounded up and there is no bounds test. The size is a multiple of 512 bytes, so the next buffer is hit.
// expect: overflow
// mentions: saxpy, 4608
#include <cstdio>

__global__ void saxpy(float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

int main() {
  const int n = 1152;
  float *x, *y, *z;
  for (float **buffer : {&x, &y, &z}) {
    cudaMalloc(buffer, n * sizeof(float));
    cudaMemset(*buffer, 0, n * sizeof(float));
  }
  saxpy<<<(n + 255) / 256, 256>>>(2, x, y); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
