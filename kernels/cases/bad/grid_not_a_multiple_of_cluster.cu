// Ten blocks cannot be divided into clusters of four.
// expect: launch-config
// mentions: mark, cluster, 10, 4
#include <cstdio>

__global__ void __cluster_dims__(4, 1, 1) mark(int *out) { out[blockIdx.x] = 1; }

int main() {
  int *out;
  cudaMalloc(&out, 10 * sizeof(int));
  mark<<<10, 32>>>(out); // <- here
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
}
