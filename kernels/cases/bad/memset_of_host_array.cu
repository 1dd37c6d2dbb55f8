// cudaMemset is given the host array in place of its device twin.
// expect: copy-direction or api-error or host-pointer
// mentions: cudaMemset, host
#include <cstdio>

int main() {
  int *counts = new int[1000], *d_counts;
  cudaMalloc(&d_counts, 1000 * sizeof(int));
  printf("%s\n", cudaGetErrorString(cudaMemset(counts, 0, 1000 * sizeof(int)))); // <- here
}
