// A settings struct copied to __constant__ memory has a member pointing at a host global array.
// expect: shallow-copy
// mentions: tone_map, gamma_table
#include <cstdio>

struct Display {
  int levels;
  float brightness;
  const float *gamma_table;
};
__constant__ Display display;
static float table[256];

__global__ void tone_map(float *pixels, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) pixels[i] = display.brightness * display.gamma_table[i % display.levels];
}

int main() {
  for (int k = 0; k < 256; ++k) table[k] = (k / 255.0f) * (k / 255.0f);
  Display panel{256, 0.8f, table};
  cudaMemcpyToSymbol(display, &panel, sizeof panel); // <- here
  const int n = 2048;
  float *d_pixels, sample = -1;
  cudaMalloc(&d_pixels, n * sizeof(float));
  tone_map<<<n / 256, 256>>>(d_pixels, n);
  cudaMemcpy(&sample, d_pixels + 255, sizeof sample, cudaMemcpyDeviceToHost);
  printf("white maps to %.2f\n", sample);
  cudaFree(d_pixels);
  return 0;
}
