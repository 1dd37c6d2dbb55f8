// A helper ends with cudaDeviceReset, which also frees its caller's buffer.
// expect: freed-pointer
// mentions: iota, cudaDeviceReset
#include <cstdio>

__global__ void iota(int *out) { out[threadIdx.x] = threadIdx.x; }

void self_test() {
  int *scratch;
  cudaMalloc(&scratch, 32 * sizeof(int));
  iota<<<1, 32>>>(scratch);
  cudaDeviceReset(); // <- here
}

int main() {
  int *out;
  cudaMalloc(&out, 32 * sizeof(int));
  self_test();
  iota<<<1, 32>>>(out);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
