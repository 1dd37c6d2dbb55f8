// Only floating-point values keep these kernels from a null pointer, an unwritten buffer or the end of an array.
// expect: clean
#include <cmath>

__global__ void axpby(float *out, const float *x, const float *y, float beta) { out[threadIdx.x] = beta == 0 ? x[threadIdx.x] : x[threadIdx.x] + beta * y[threadIdx.x]; }

__global__ void add_length(const float *values, int *total) {
  int length = 0;
  while (values[length] >= 0) length++;
  *total += length;
}

__global__ void flag_invalid(const float *values, int *flags) {
  float value = values[threadIdx.x];
  if (value > 10 || value < -10) flags[threadIdx.x] = 1;
}

__global__ void histogram(const float *values, float high, int bin_count, int *bins) {
  float value = values[threadIdx.x];
  if (value >= 0 && value < high) atomicAdd(&bins[(int)(value / high * bin_count)], 1);
}

int main() {
  float values[] = {0, 1, 2, 3, 4, NAN}, *x, *y, *unwritten;
  int *d_total, total = 0;
  for (float **buffer : {&x, &y, &unwritten}) cudaMalloc(buffer, sizeof values);
  cudaMalloc(&d_total, sizeof total);
  cudaMemset(d_total, 0, sizeof total);
  cudaMemcpy(x, values, sizeof values, cudaMemcpyHostToDevice);
  add_length<<<1, 1>>>(x, d_total);
  flag_invalid<<<1, 6>>>(x, nullptr);
  histogram<<<1, 6>>>(x, 4, 1, d_total);
  axpby<<<1, 6>>>(y, x, nullptr, 0);
  axpby<<<1, 6>>>(y, x, unwritten, -0.0f);
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  return total != 5 + 4;
}
