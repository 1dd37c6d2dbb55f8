// The kernel takes its settings by reference, so it receives the address of a host variable.
// expect: host-pointer
// mentions: advance, reference
#include <cstdio>

struct Settings {
  float dt, gravity;
};

__global__ void advance(float *speed, int n, const Settings &settings) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) speed[i] += settings.dt * settings.gravity;
}

int main() {
  const int n = 500;
  float *speed;
  cudaMalloc(&speed, n * sizeof(float));
  cudaMemset(speed, 0, n * sizeof(float));
  Settings settings{0.5f, 10};
  advance<<<2, 256>>>(speed, n, settings); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
