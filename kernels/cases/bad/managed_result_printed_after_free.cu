// The result is printed after its managed memory was freed.
// expect: host-access
// mentions: freed
#include <cstdio>

__global__ void answer(int *out) { *out = 42; }

int main() {
  int *result;
  cudaMallocManaged(&result, sizeof(int));
  answer<<<1, 1>>>(result);
  cudaDeviceSynchronize();
  cudaFree(result);
  printf("%d\n", *result); // <- here
}
