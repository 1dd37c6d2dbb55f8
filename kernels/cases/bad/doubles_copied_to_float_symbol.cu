// The host's weights became doubles, and the __constant__ array stayed float.
// expect: copy-bounds
// mentions: cudaMemcpyToSymbol, weights, 200, 100
#include <cstdio>

__constant__ float weights[25];

__global__ void read_weights(float *out) { out[threadIdx.x] = weights[threadIdx.x]; }

int main() {
  double gaussian[25] = {1};
  float *out;
  cudaMalloc(&out, 25 * sizeof(float));
  cudaMemcpyToSymbol(weights, gaussian, sizeof gaussian); // <- here
  read_weights<<<1, 25>>>(out);
  cudaDeviceSynchronize();
}
