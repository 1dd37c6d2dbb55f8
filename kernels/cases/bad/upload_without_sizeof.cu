// The upload's size is in elements, so three quarters of the input are never written.
// expect: unwritten-memory
// mentions: twice, 1000
#include <cstdio>
#include <vector>

__global__ void twice(float *out, const float *in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}

int main() {
  const int n = 1000;
  std::vector<float> values(n, 4);
  float *in, *out;
  cudaMalloc(&in, n * sizeof(float));
  cudaMalloc(&out, n * sizeof(float));
  cudaMemcpy(in, values.data(), n, cudaMemcpyHostToDevice);
  twice<<<4, 256>>>(out, in, n); // <- here
  cudaMemcpy(values.data(), out, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("%g\n", values.back());
}
