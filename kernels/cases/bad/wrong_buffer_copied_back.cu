// The sum goes to c, and the spare buffer d is copied back.
// expect: unwritten-memory
// mentions: cudaMemcpy
#include <cstdio>

__global__ void add(const float *a, const float *b, float *c) { c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }

int main() {
  float values[64] = {1}, *a, *b, *c, *d;
  for (float **buffer : {&a, &b, &c, &d}) cudaMalloc(buffer, sizeof values);
  cudaMemcpy(a, values, sizeof values, cudaMemcpyHostToDevice);
  cudaMemcpy(b, values, sizeof values, cudaMemcpyHostToDevice);
  add<<<1, 64>>>(a, b, c);
  cudaMemcpy(values, d, sizeof values, cudaMemcpyDeviceToHost); // <- here
  printf("%g\n", values[0]);
}
