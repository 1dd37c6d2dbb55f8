// The pointer is moved past the ghost cells and later freed as it is.
// expect: bad-free
// mentions: cudaFree, 16
#include <cstdio>

int main() {
  const int n = 1000, ghosts = 2;
  double *u;
  cudaMalloc(&u, (n + 2 * ghosts) * sizeof(double));
  u += ghosts;
  cudaMemset(u, 0, n * sizeof(double));
  printf("%s\n", cudaGetErrorString(cudaFree(u))); // <- here
}
