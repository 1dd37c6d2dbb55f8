// The & of cudaMalloc is repeated in cudaMemcpy, so the destination is the pointer variable itself.
// expect: copy-direction
// mentions: cudaMemcpy, stack, &
#include <cstdio>

int main() {
  int limit = 42, *d_limit;
  cudaMalloc(&d_limit, sizeof(int));
  printf("%s\n", cudaGetErrorString(cudaMemcpy(&d_limit, &limit, sizeof(int), cudaMemcpyHostToDevice))); // <- here
}
