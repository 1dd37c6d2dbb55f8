// Calls NVIDIA's own runtime.
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
  void *buffer;
  puts(cudaGetErrorName(cudaMalloc(&buffer, 256)));
  return 0;
}
