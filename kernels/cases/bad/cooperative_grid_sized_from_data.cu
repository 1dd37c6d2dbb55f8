// All blocks of a cooperative launch must be resident at once, and 4096 are not.
// expect: launch-config
// mentions: mark, cooperative, 4096
#include <cstdio>

__global__ void mark(int *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

int main() {
  const int n = 1 << 20;
  int *out;
  cudaMalloc(&out, n * sizeof(int));
  void *arguments[] = {&out};
  cudaError_t status = cudaLaunchCooperativeKernel((void *)mark, n / 256, 256, arguments); // <- here
  printf("%s\n", cudaGetErrorString(status));
}
