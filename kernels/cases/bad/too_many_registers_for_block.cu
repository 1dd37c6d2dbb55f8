// A register-hungry kernel is launched with 1024 threads per block, needing more registers than a block may have.
// expect: launch-config
// mentions: mix_state, registers, 65536
// unless: -G
#include <cstdio>

constexpr int LANES = 96;

__global__ void mix_state(float *state, int rounds) {
  float v[LANES];
#pragma unroll
  for (int k = 0; k < LANES; ++k) v[k] = state[k * blockDim.x + threadIdx.x];
#pragma unroll 1
  for (int r = 0; r < rounds; ++r) {
#pragma unroll
    for (int k = 0; k < LANES; ++k) v[k] = v[k] * v[(k + 37) % LANES] + 0.125f;
  }
#pragma unroll
  for (int k = 0; k < LANES; ++k) state[k * blockDim.x + threadIdx.x] = v[k];
}

int main() {
  const int threads = 1024;
  float *d_state, first = -1;
  cudaMalloc(&d_state, LANES * threads * sizeof(float));
  cudaMemset(d_state, 0, LANES * threads * sizeof(float));
  mix_state<<<1, threads>>>(d_state, 4); // <- here
  cudaMemcpy(&first, d_state, sizeof first, cudaMemcpyDeviceToHost);
  printf("state[0] = %f\n", first);
  cudaFree(d_state);
  return 0;
}
