// Only the table of row pointers of a float** matrix is copied; every row is still host memory.
// expect: shallow-copy
// mentions: sum_rows
#include <cstdio>

__global__ void sum_rows(float **grid, int cols, float *sums) {
  float acc = 0;
  for (int c = 0; c < cols; ++c) acc += grid[threadIdx.x][c];
  sums[threadIdx.x] = acc;
}

int main() {
  const int rows = 12, cols = 31;
  float **rain = new float *[rows];
  for (int r = 0; r < rows; ++r) {
    rain[r] = new float[cols];
    for (int c = 0; c < cols; ++c) rain[r][c] = 0.5f * r;
  }
  float **d_rain, *d_sums, sums[rows] = {};
  cudaMalloc(&d_rain, rows * sizeof(float *));
  cudaMalloc(&d_sums, sizeof sums);
  cudaMemcpy(d_rain, rain, rows * sizeof(float *), cudaMemcpyHostToDevice); // <- here
  sum_rows<<<1, rows>>>(d_rain, cols, d_sums);
  cudaMemcpy(sums, d_sums, sizeof sums, cudaMemcpyDeviceToHost);
  printf("December total %.1f\n", sums[rows - 1]);
  cudaFree(d_rain);
  cudaFree(d_sums);
  for (int r = 0; r < rows; ++r) delete[] rain[r];
  delete[] rain;
  return 0;
}
