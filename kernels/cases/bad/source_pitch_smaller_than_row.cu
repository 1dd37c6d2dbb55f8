// The source pitch of a 2D copy is given in elements, so it is smaller than the row width in bytes.
// expect: copy-bounds or api-error
// mentions: pitch, 1200, 300
#include <cstdio>
#include <vector>

__global__ void warm_tiles(float *map, size_t pitch, int width) {
  float *row = (float *)((char *)map + blockIdx.x * pitch);
  if (threadIdx.x < width) row[threadIdx.x] += 1.0f;
}

int main() {
  const int width = 300, height = 40;
  std::vector<float> map(width * height, 15.0f);
  float *d_map, corner = -1;
  size_t pitch;
  cudaMallocPitch(&d_map, &pitch, width * sizeof(float), height);
  cudaMemcpy2D(d_map, pitch, map.data(), width, width * sizeof(float), height, cudaMemcpyHostToDevice); // <- here
  warm_tiles<<<height, 320>>>(d_map, pitch, width);
  cudaMemcpy(&corner, d_map, sizeof corner, cudaMemcpyDeviceToHost);
  printf("corner %.1f, wanted 16.0\n", corner);
  cudaFree(d_map);
  return 0;
}
