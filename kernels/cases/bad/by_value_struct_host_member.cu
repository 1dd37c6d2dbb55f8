// A struct passed by value has one member, inside a nested struct, that still points at malloc memory.
// expect: host-pointer
// mentions: run_filter, taps
#include <cstdio>
#include <cstdlib>

struct Fir {
  int order;
  const float *taps;
};
struct Job {
  const float *input;
  float *output;
  int samples;
  Fir fir;
};

__global__ void run_filter(Job job) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= job.samples) return;
  float acc = 0;
  for (int k = 0; k < job.fir.order && k <= i; ++k) acc += job.fir.taps[k] * job.input[i - k];
  job.output[i] = acc;
}

int main() {
  const int n = 1000, order = 8;
  float *coeff = (float *)malloc(order * sizeof(float));
  for (int k = 0; k < order; ++k) coeff[k] = 1.0f / order;
  float *d_in, *d_out;
  cudaMalloc(&d_in, n * sizeof(float));
  cudaMalloc(&d_out, n * sizeof(float));
  cudaMemset(d_in, 0, n * sizeof(float));
  Job job{d_in, d_out, n, {order, coeff}};
  run_filter<<<4, 256>>>(job); // <- here
  float last = -1;
  cudaMemcpy(&last, d_out + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("last sample %f\n", last);
  cudaFree(d_in);
  cudaFree(d_out);
  free(coeff);
  return 0;
}
