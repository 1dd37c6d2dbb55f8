// The data is processed in chunks of 4096, and the last, shorter chunk gets the full length too.
// expect: overflow
// mentions: halve, 4000000
#include <cstdio>

__global__ void halve(float *chunk, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) chunk[i] *= 0.5f;
}

int main() {
  const int n = 1000000, chunk = 4096;
  float *data;
  cudaMalloc(&data, n * sizeof(float));
  cudaMemset(data, 0, n * sizeof(float));
  for (int start = 0; start < n; start += chunk) halve<<<chunk / 256, 256>>>(data + start, chunk); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
