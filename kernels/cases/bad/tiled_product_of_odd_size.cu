// The tiles of a matrix product are loaded without a test, and 100 is no multiple of 16.
// expect: overflow
// mentions: multiply, 40000
#include <cstdio>

__global__ void multiply(const float *a, const float *b, float *c, int n) {
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int tile = 0; tile < (n + 15) / 16; tile++) {
    left[ty][tx] = a[row * n + tile * 16 + tx];
    right[ty][tx] = b[(tile * 16 + ty) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

int main() {
  const int n = 100;
  float *a, *b, *c;
  for (float **matrix : {&a, &b, &c}) {
    cudaMalloc(matrix, n * n * sizeof(float));
    cudaMemset(*matrix, 0, n * n * sizeof(float));
  }
  multiply<<<dim3(7, 7), dim3(16, 16)>>>(a, b, c, n); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
