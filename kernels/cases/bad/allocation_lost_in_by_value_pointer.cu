// A helper calls cudaMalloc on its own by-value copy of the pointer, so the caller launches with null.
// expect: bad-pointer
// mentions: fill_ramp
#include <cstdio>

__global__ void fill_ramp(float *wave, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) wave[i] = (float)i / n;
}

static bool reserve(float *buffer, int n) { return cudaMalloc(&buffer, n * sizeof(float)) == cudaSuccess; }

int main() {
  const int n = 480;
  float *d_wave = nullptr;
  if (!reserve(d_wave, n)) return 2;
  fill_ramp<<<2, 256>>>(d_wave, n); // <- here
  printf("sync: %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  cudaFree(d_wave);
  return 0;
}
