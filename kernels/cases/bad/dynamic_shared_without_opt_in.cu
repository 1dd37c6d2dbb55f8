// The launch asks for 64 KB of dynamic shared memory without raising the kernel's 48 KB default limit.
// expect: launch-config
// mentions: reverse_track, 65536, 49152, cudaFuncSetAttribute
#include <cstdio>

__global__ void reverse_track(float *track, int n) {
  extern __shared__ float copy[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) copy[i] = track[i] + i;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) track[i] = copy[n - 1 - i];
}

int main() {
  const int n = 16384;
  float *d_track, first = -1;
  cudaMalloc(&d_track, n * sizeof(float));
  cudaMemset(d_track, 0, n * sizeof(float));
  reverse_track<<<1, 256, n * sizeof(float)>>>(d_track, n); // <- here
  printf("launch: %s\n", cudaGetErrorString(cudaGetLastError()));
  cudaMemcpy(&first, d_track, sizeof first, cudaMemcpyDeviceToHost);
  printf("first sample %.0f\n", first);
  cudaFree(d_track);
  return 0;
}
