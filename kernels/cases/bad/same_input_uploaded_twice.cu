// A pasted line uploads to a again, so b is never written. Both inputs are large.
// expect: unwritten-memory
// mentions: add
#include <cstdio>
#include <vector>

__global__ void add(float *a, float *b, float *c, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) c[i] = a[i] + b[i];
}

int main() {
  const int n = 1 << 20;
  std::vector<float> first(n, 1), second(n, 2);
  float *a, *b, *c;
  cudaMalloc(&a, n * sizeof(float));
  cudaMalloc(&b, n * sizeof(float)); // <- here
  cudaMalloc(&c, n * sizeof(float));
  cudaMemcpy(a, first.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(a, second.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  add<<<128, 256>>>(a, b, c, n);
  cudaMemcpy(first.data(), c, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("%g\n", first[0]);
}
