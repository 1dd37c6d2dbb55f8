// A device assert fails in the second of three kernels, once the density has gone negative.
// expect: kernel-fault
// mentions: check_density, assert
// needs: gpu
#include <cassert>
#include <cstdio>

__global__ void drain(float *density) { density[threadIdx.x] = cosf(density[threadIdx.x]) - 2; }
__global__ void check_density(const float *density) { assert(density[threadIdx.x] >= 0); }
__global__ void relax(float *density) { density[threadIdx.x] *= 0.5f; }

int main() {
  float *density;
  cudaMalloc(&density, sizeof(float));
  cudaMemset(density, 0, sizeof(float));
  for (int step = 0; step < 200; step++) {
    if (step == 150) drain<<<1, 1>>>(density);
    check_density<<<1, 1>>>(density); // <- here
    relax<<<1, 1>>>(density);
  }
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
