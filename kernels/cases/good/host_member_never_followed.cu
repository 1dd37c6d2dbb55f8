// Structs passed by value and stored on the device carry host pointers that the kernel never follows.
// expect: clean
#include <cstdio>
#include <vector>

struct Mirrored {
  float *host;
  float *device;
  const char *label;
  int n;
};

__global__ void add_mirrored(Mirrored a, const Mirrored *b) {
  int i = threadIdx.x;
  if (i < a.n) a.device[i] += b->device[i];
}

int main() {
  const int n = 64;
  const size_t bytes = n * sizeof(float);
  std::vector<float> x(n, 1.0f), y(n, 2.0f);
  Mirrored a{x.data(), nullptr, "stock", n}, b{y.data(), nullptr, "delivery", n}, *d_b;
  cudaMalloc(&a.device, bytes);
  cudaMalloc(&b.device, bytes);
  cudaMalloc(&d_b, sizeof b);
  cudaMemcpy(a.device, a.host, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(b.device, b.host, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_b, &b, sizeof b, cudaMemcpyHostToDevice);
  add_mirrored<<<1, n>>>(a, d_b);
  cudaMemcpy(a.host, a.device, bytes, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (float v : x) ok &= v == 3.0f;
  cudaFree(a.device);
  cudaFree(b.device);
  cudaFree(d_b);
  return ok && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
