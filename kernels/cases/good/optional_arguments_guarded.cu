// Optional arguments are null, a host address or an already freed buffer, and a flag or zero count keeps the kernel off them.
// expect: clean
#include <cstddef>

__global__ void affine(float *x, const float *bias, bool has_bias, const float *mask, const float *extra, int extras) {
  int i = threadIdx.x;
  float v = x[i] + 1.0f;
  if (has_bias) v += bias[i];
  if (mask) v *= mask[i];
  for (int k = 0; k < extras; ++k) v += extra[k];
  x[i] = v;
}

int main() {
  float x[32] = {}, *d_x, *d_bias;
  cudaMalloc(&d_x, sizeof x);
  cudaMalloc(&d_bias, sizeof x);
  cudaMemset(d_x, 0, sizeof x);
  cudaMemset(d_bias, 0, sizeof x);
  affine<<<1, 32>>>(d_x, d_bias, true, nullptr, nullptr, 0);
  affine<<<1, 32>>>(d_x, nullptr, false, nullptr, nullptr, 0);
  cudaDeviceSynchronize();
  cudaFree(d_bias);
  affine<<<1, 32>>>(d_x, d_bias, false, nullptr, x, 0);
  cudaMemcpy(x, d_x, sizeof x, cudaMemcpyDeviceToHost);
  cudaFree(d_x);
  cudaFree(nullptr);
  return x[0] == 3.0f && x[31] == 3.0f && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
