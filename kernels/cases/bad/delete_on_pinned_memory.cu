// Memory from cudaMallocHost is released with delete[].
// expect: bad-free
// mentions: cudaFreeHost
#include <cstdio>

__global__ void spring_force(double *force, int n) {
  if (threadIdx.x < n) force[threadIdx.x] = -4.0 * threadIdx.x;
}

int main() {
  const int n = 96;
  double *force = nullptr, *d_force;
  if (cudaMallocHost(&force, n * sizeof(double)) != cudaSuccess) return 2;
  cudaMalloc(&d_force, n * sizeof(double));
  spring_force<<<1, 128>>>(d_force, n);
  cudaMemcpy(force, d_force, n * sizeof(double), cudaMemcpyDeviceToHost);
  printf("force on the last mass: %.1f\n", force[n - 1]);
  fflush(stdout);
  cudaFree(d_force);
  delete[] force; // <- here
  return 0;
}
