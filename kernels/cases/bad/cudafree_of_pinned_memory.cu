// The staging buffer became pinned, and its release was changed to the wrong CUDA function.
// expect: bad-free
// mentions: cudaFree, cudaFreeHost
#include <cstdio>

int main() {
  float *staging;
  cudaMallocHost(&staging, 4096);
  staging[0] = 1;
  printf("%s\n", cudaGetErrorString(cudaFree(staging))); // <- here
}
