// Addresses from cudaGetSymbolAddress and a device function pointer fetched with cudaMemcpyFromSymbol are passed to a kernel.
// expect: clean
// needs: gpu
#include <cstddef>

typedef int (*Op)(int);
__device__ int negate(int v) { return -v; }
__device__ Op negate_address = negate;
__device__ int results[16];
__device__ int offsets[16];
struct Config {
  int scale;
  const int *offsets;
};
__constant__ Config config;

__global__ void compute(int *out, Op op) {
  int i = threadIdx.x;
  out[i] = op(config.scale * i + config.offsets[i]);
}

int main() {
  int *d_results, *d_offsets, values[16];
  Op op = nullptr;
  if (cudaGetSymbolAddress((void **)&d_results, results)) return 1;
  cudaGetSymbolAddress((void **)&d_offsets, offsets);
  cudaMemcpyFromSymbol(&op, negate_address, sizeof op);
  for (int &v : values) v = 7;
  cudaMemcpy(d_offsets, values, sizeof values, cudaMemcpyHostToDevice);
  Config c{3, values};
  cudaMemcpyToSymbol(config, &c, sizeof c);
  cudaMemcpyToSymbol(config, &d_offsets, sizeof d_offsets, offsetof(Config, offsets));
  compute<<<1, 16>>>(d_results, op);
  cudaMemcpyFromSymbol(values, results, sizeof values);
  bool ok = true;
  for (int i = 0; i < 16; ++i) ok &= values[i] == -(3 * i + 7);
  return ok && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
