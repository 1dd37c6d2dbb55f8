// Old tutorials name the symbol with a string, which CUDA no longer accepts.
// expect: api-error
// mentions: cudaMemcpyToSymbol, symbol
#include <cstdio>

__constant__ float viscosity;

int main() {
  float value = 0.1f;
  cudaError_t status = cudaMemcpyToSymbol("viscosity", &value, sizeof value); // <- here
  printf("%s\n", cudaGetErrorString(status));
}
