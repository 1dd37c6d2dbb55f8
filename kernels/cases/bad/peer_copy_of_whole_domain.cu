// The whole domain is sent to a buffer that holds one halo row. With one GPU, both ends are on it.
// expect: copy-bounds
// mentions: cudaMemcpyPeer, 262144, 1024
#include <cstdio>

int main() {
  const int n = 256;
  int devices;
  float *domain, *halo;
  cudaGetDeviceCount(&devices);
  cudaMalloc(&domain, n * n * sizeof(float));
  cudaMemset(domain, 0, n * n * sizeof(float));
  cudaSetDevice(devices - 1);
  cudaMalloc(&halo, n * sizeof(float));
  printf("%s\n", cudaGetErrorString(cudaMemcpyPeer(halo, devices - 1, domain, 0, n * n * sizeof(float)))); // <- here
}
