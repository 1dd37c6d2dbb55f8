// An upload from pinned host memory is labelled cudaMemcpyDeviceToHost.
// expect: copy-direction
// mentions: cudaMemcpyHostToDevice
#include <cstdio>

__global__ void invert_scanline(unsigned char *line, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) line[i] = 255 - line[i];
}

int main() {
  const int n = 1920;
  unsigned char *line, *d_line;
  cudaMallocHost(&line, n);
  cudaMalloc(&d_line, n);
  for (int i = 0; i < n; ++i) line[i] = 55;
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaMemcpyAsync(d_line, line, n, cudaMemcpyDeviceToHost, s); // <- here
  invert_scanline<<<(n + 255) / 256, 256, 0, s>>>(d_line, n);
  cudaMemcpyAsync(line, d_line, n, cudaMemcpyDeviceToHost, s);
  cudaStreamSynchronize(s);
  printf("pixel 0 is %d, wanted 200\n", line[0]);
  cudaStreamDestroy(s);
  cudaFree(d_line);
  cudaFreeHost(line);
  return 0;
}
