// A matrix of n rows needs n + 1 row starts.
// expect: overflow
// mentions: spmv, 4000
#include <cstdio>
#include <vector>

__global__ void spmv(int rows, const int *starts, const int *columns, const float *values, const float *x, float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

int main() {
  const int n = 1000;
  std::vector<int> starts(n + 1);
  for (int i = 0; i <= n; i++) starts[i] = i;
  int *d_starts, *d_columns;
  float *d_values, *d_y;
  cudaMalloc(&d_starts, n * sizeof(int)); // <- here
  cudaMalloc(&d_columns, n * sizeof(int));
  cudaMalloc(&d_values, n * sizeof(float));
  cudaMalloc(&d_y, n * sizeof(float));
  cudaMemcpy(d_starts, starts.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemcpy(d_columns, starts.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(d_values, 0, n * sizeof(float));
  spmv<<<4, 256>>>(n, d_starts, d_columns, d_values, d_values, d_y);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
