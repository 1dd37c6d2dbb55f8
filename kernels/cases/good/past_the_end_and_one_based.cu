// Kernels get a base-minus-one pointer and an end pointer that lands on a freed neighbour, but touch only valid elements.
// expect: clean
#include <vector>

__global__ void fill_one_based(int *v, int n) {
  int i = threadIdx.x + 1;
  if (i <= n) v[i] = i;
}
__global__ void sum_range(const int *begin, const int *end, int *out) {
  int acc = 0;
  for (const int *p = begin; p < end; ++p) acc += *p;
  out[0] = acc;
}
__global__ void read_last(const int *end, int *out) { out[1] = end[-1]; }

int main() {
  const int n = 256;
  int *d_v, *d_neighbour, *d_out, out[2] = {};
  cudaMalloc(&d_v, n * sizeof(int));
  cudaMalloc(&d_neighbour, n * sizeof(int));
  cudaMalloc(&d_out, sizeof out);
  cudaFree(d_neighbour);
  fill_one_based<<<1, n>>>(d_v - 1, n);
  sum_range<<<1, 1>>>(d_v, d_v + n, d_out);
  read_last<<<1, 1>>>(d_v + n, d_out);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  cudaFree(d_v);
  cudaFree(d_out);
  return out[0] == n * (n + 1) / 2 && out[1] == n && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
