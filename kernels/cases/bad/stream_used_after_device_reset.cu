// cudaDeviceReset destroys the stream too.
// expect: bad-handle
// mentions: cudaDeviceReset
#include <cstdio>

__global__ void work() {}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaDeviceReset(); // <- here
  work<<<1, 1, 0, stream>>>();
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
}
