// The launch gives the threads first and the blocks second, which worked while the input was small.
// expect: launch-config
// mentions: iota, 3907, 1024, swapped
#include <cstdio>

__global__ void iota(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i;
}

int main() {
  const int n = 1000000, threads = 256, blocks = (n + threads - 1) / threads;
  int *out, last = 0;
  cudaMalloc(&out, n * sizeof(int));
  iota<<<threads, blocks>>>(out, n); // <- here
  cudaMemcpy(&last, out + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
}
