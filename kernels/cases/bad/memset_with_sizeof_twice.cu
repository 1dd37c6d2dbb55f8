// A size that is already in bytes is multiplied by sizeof again.
// expect: copy-bounds
// mentions: cudaMemset, 16000, 4000, sizeof
#include <cstdio>

int main() {
  size_t size = 1000 * sizeof(int);
  int *counts;
  cudaMalloc(&counts, size);
  printf("%s\n", cudaGetErrorString(cudaMemset(counts, 0, size * sizeof(int)))); // <- here
}
