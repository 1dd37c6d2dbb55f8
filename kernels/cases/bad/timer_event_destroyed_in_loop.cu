// The events are created once and destroyed in every round.
// expect: bad-handle
// mentions: cudaEventRecord, destroyed
#include <cstdio>

__global__ void work() {}

int main() {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (int round = 0; round < 2; round++) {
    cudaEventRecord(start);
    work<<<1, 1>>>();
    cudaEventRecord(stop);
    cudaDeviceSynchronize();
    if (round) break;
    cudaEventDestroy(start); // <- here
    cudaEventDestroy(stop);
  }
}
