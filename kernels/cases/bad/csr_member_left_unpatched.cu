// A two-step deep copy patches two of the matrix's three arrays.
// expect: shallow-copy
// mentions: row_sums, values
#include <cstdio>

struct Csr {
  int rows;
  int *starts, *columns;
  double *values;
};

__global__ void row_sums(const Csr *a, double *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= a->rows) return;
  double sum = 0;
  for (int k = a->starts[row]; k < a->starts[row + 1]; k++) sum += a->values[k] * a->columns[k];
  y[row] = sum;
}

template <class T> T *upload(const T *host, int count) {
  T *device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

int main() {
  Csr a{3, new int[4]{0, 2, 3, 5}, new int[5]{0, 1, 1, 0, 2}, new double[5]{1, 2, 3, 4, 5}};
  Csr *d_a = upload(&a, 1);
  int *starts = upload(a.starts, 4), *columns = upload(a.columns, 5);
  cudaMemcpy(&d_a->starts, &starts, sizeof starts, cudaMemcpyHostToDevice);
  cudaMemcpy(&d_a->columns, &columns, sizeof columns, cudaMemcpyHostToDevice);
  double *y;
  cudaMalloc(&y, 3 * sizeof(double));
  row_sums<<<1, 32>>>(d_a, y); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
