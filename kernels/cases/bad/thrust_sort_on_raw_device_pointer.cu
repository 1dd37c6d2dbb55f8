// thrust::sort gets raw device pointers and no execution policy, so it sorts device memory on the CPU.
// expect: host-access
// mentions: device memory
// flags: -std=c++17
#include <cstdio>
#include <thrust/sort.h>

__global__ void record_laps(int *millis, int n) {
  int i = threadIdx.x;
  if (i < n) millis[i] = 60000 + (i * 7919) % 5000;
}

int main() {
  const int n = 200;
  int *d_millis = nullptr, best = -1;
  if (cudaMalloc(&d_millis, n * sizeof(int)) != cudaSuccess) return 2;
  record_laps<<<1, 256>>>(d_millis, n);
  cudaDeviceSynchronize();
  thrust::sort(d_millis, d_millis + n); // <- here
  cudaMemcpy(&best, d_millis, sizeof best, cudaMemcpyDeviceToHost);
  printf("best lap %d ms\n", best);
  cudaFree(d_millis);
  return 0;
}
