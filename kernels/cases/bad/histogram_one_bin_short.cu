// A byte has 256 values, and the histogram has 255 bins.
// expect: overflow
// mentions: histogram, 1020
#include <cstdio>
#include <vector>

__global__ void histogram(const unsigned char *pixels, int n, unsigned *bins) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&bins[pixels[i]], 1);
}

int main() {
  std::vector<unsigned char> pixels(4096);
  for (size_t i = 0; i < pixels.size(); i++) pixels[i] = i % 256;
  unsigned char *d_pixels;
  unsigned *bins;
  cudaMalloc(&d_pixels, pixels.size());
  cudaMalloc(&bins, 255 * sizeof(unsigned)); // <- here
  cudaMemset(bins, 0, 255 * sizeof(unsigned));
  cudaMemcpy(d_pixels, pixels.data(), pixels.size(), cudaMemcpyHostToDevice);
  histogram<<<16, 256>>>(d_pixels, pixels.size(), bins);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
