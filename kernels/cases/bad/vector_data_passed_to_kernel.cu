// One of three kernel arguments is std::vector::data() although a device copy of it was made.
// expect: host-pointer
// mentions: apply_tariff
#include <cstdio>
#include <vector>

__global__ void apply_tariff(float *bill, const float *usage, const float *rate, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) bill[i] = usage[i] * rate[i % 24];
}

int main() {
  const int n = 24 * 30;
  std::vector<float> usage(n, 1.5f), rate(24, 0.2f), bill(n);
  float *d_bill, *d_usage, *d_rate;
  cudaMalloc(&d_bill, n * sizeof(float));
  cudaMalloc(&d_usage, n * sizeof(float));
  cudaMalloc(&d_rate, 24 * sizeof(float));
  cudaMemcpy(d_usage, usage.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(d_rate, rate.data(), 24 * sizeof(float), cudaMemcpyHostToDevice);
  apply_tariff<<<(n + 127) / 128, 128>>>(d_bill, d_usage, rate.data(), n); // <- here
  cudaMemcpy(bill.data(), d_bill, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("first hour costs %.2f\n", bill[0]);
  cudaFree(d_bill);
  cudaFree(d_usage);
  cudaFree(d_rate);
  return 0;
}
