// Whichever way the test of the data goes, the result is written to the host's array.
// expect: host-pointer
// mentions: root_or_zero
#include <cstdio>
#include <vector>

__global__ void root_or_zero(float *out, const float *in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (in[i] > 0)
    out[i] = sqrtf(in[i]);
  else
    out[i] = 0;
}

int main() {
  std::vector<float> values(1000, 4);
  float *in;
  cudaMalloc(&in, 1000 * sizeof(float));
  cudaMemcpy(in, values.data(), 1000 * sizeof(float), cudaMemcpyHostToDevice);
  root_or_zero<<<4, 256>>>(values.data(), in, 1000); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
