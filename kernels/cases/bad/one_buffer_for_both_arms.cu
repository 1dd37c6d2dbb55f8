// Every arm of a branch on floating-point data writes both roots, and both go to one buffer.
// expect: aliased-output
// mentions: roots
#include <cstdio>

__global__ void roots(const float *p, float *low, float *high, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float discriminant = sinf(p[i]) - 0.5f;
  if (discriminant >= 0) {
    low[i] = -p[i] - sqrtf(discriminant);
    high[i] = -p[i] + sqrtf(discriminant);
  } else {
    high[i] = NAN;
    low[i] = -INFINITY;
  }
}

int main() {
  const int n = 1000;
  float *p, *low, *high;
  for (float **buffer : {&p, &low, &high}) cudaMalloc(buffer, n * sizeof(float));
  cudaMemset(p, 0, n * sizeof(float));
  roots<<<4, 256>>>(p, low, low, n); // <- here
  cudaDeviceSynchronize();
}
