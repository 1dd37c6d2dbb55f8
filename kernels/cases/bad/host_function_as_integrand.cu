// The address of a __host__ __device__ function, taken on the host, is that of its host version.
// expect: host-pointer
// mentions: tabulate, function
#include <cstdio>

__host__ __device__ float parabola(float x) { return x * x; }

__global__ void tabulate(float (*f)(float), float *table) { table[threadIdx.x] = f(threadIdx.x); }

int main() {
  float *table;
  cudaMalloc(&table, 64 * sizeof(float));
  tabulate<<<1, 64>>>(parabola, table); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
