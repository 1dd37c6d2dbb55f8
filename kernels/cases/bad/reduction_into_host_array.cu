// The last step of a shared-memory reduction writes each block's sum to the host array, not its device twin.
// expect: host-pointer
// mentions: dot
#include <cstdio>
#include <cstdlib>

__global__ void dot(const float *a, const float *b, float *partial, int n) {
  __shared__ float cache[256];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += a[i] * b[i];
  cache[threadIdx.x] = sum;
  __syncthreads();
  for (int half = blockDim.x / 2; half; half /= 2) {
    if (threadIdx.x < half) cache[threadIdx.x] += cache[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) partial[blockIdx.x] = cache[0];
}

int main() {
  const int n = 1 << 22, blocks = 32;
  float *partial = (float *)malloc(blocks * sizeof(float)), *d_a, *d_partial;
  cudaMalloc(&d_a, n * sizeof(float));
  cudaMalloc(&d_partial, blocks * sizeof(float));
  cudaMemset(d_a, 0, n * sizeof(float));
  dot<<<blocks, 256>>>(d_a, d_a, partial, n); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
