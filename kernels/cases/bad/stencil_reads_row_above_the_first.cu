// The boundary test of a five-point stencil forgets the first row.
// expect: overflow
// mentions: jacobi, before
#include <cstdio>

__global__ void jacobi(const double *u, double *next, int nx, int ny) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < 1 || i >= nx - 1 || j >= ny - 1) return;
  int at = j * nx + i;
  next[at] = 0.25 * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx]);
}

int main() {
  const int nx = 128, ny = 128;
  double *next, *u;
  cudaMalloc(&next, nx * ny * sizeof(double));
  cudaMalloc(&u, nx * ny * sizeof(double));
  cudaMemset(u, 0, nx * ny * sizeof(double));
  jacobi<<<dim3(4, 16), dim3(32, 8)>>>(u, next, nx, ny); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
