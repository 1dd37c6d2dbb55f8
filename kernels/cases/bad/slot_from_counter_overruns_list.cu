// More values pass the filter than the output list has room for; the slot comes from an atomic counter.
// expect: overflow
// mentions: keep_even, 400
// needs: guard
#include <cstdio>

__global__ void keep_even(int *list, int *count) {
  if (threadIdx.x % 2 == 0) list[atomicAdd(count, 1)] = threadIdx.x;
}

int main() {
  int *list, *count;
  cudaMalloc(&list, 100 * sizeof(int)); // <- here
  cudaMalloc(&count, sizeof(int));
  cudaMemset(count, 0, sizeof(int));
  keep_even<<<1, 208>>>(list, count);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
