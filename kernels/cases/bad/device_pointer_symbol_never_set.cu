// A buffer is allocated for a __device__ pointer, but its address is never copied to the symbol.
// expect: bad-pointer
// mentions: clear_field, null
#include <cstdio>

__device__ float *field;

__global__ void clear_field() { field[threadIdx.x] = 0; }

int main() {
  float *buffer;
  cudaMalloc(&buffer, 64 * sizeof(float));
  clear_field<<<1, 64>>>(); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
