// The host volume has two ghost planes that the device volume lacks.
// expect: copy-bounds
// mentions: cudaMemcpy3D, 18
#include <cstdio>
#include <vector>

int main() {
  const int n = 16;
  std::vector<float> volume(n * n * (n + 2));
  cudaMemcpy3DParms copy = {};
  cudaMalloc3D(&copy.dstPtr, make_cudaExtent(n * sizeof(float), n, n));
  copy.srcPtr = make_cudaPitchedPtr(volume.data(), n * sizeof(float), n, n);
  copy.extent = make_cudaExtent(n * sizeof(float), n, n + 2);
  copy.kind = cudaMemcpyHostToDevice;
  printf("%s\n", cudaGetErrorString(cudaMemcpy3D(&copy))); // <- here
}
