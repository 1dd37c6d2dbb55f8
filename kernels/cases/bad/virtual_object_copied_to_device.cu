// An object with virtual functions is built on the host and byte-copied to the device with its host vtable pointer.
// expect: shallow-copy
// mentions: price_orders, virtual
#include <cstdio>

struct Discount {
  __host__ __device__ virtual float apply(float price) const { return price; }
};
struct PercentOff : Discount {
  float fraction;
  __host__ __device__ explicit PercentOff(float f) : fraction(f) {}
  __host__ __device__ float apply(float price) const override { return price * (1 - fraction); }
};

__global__ void price_orders(const Discount *offer, float *total, int n) {
  int i = threadIdx.x;
  PercentOff house_offer(0.05f);
  const Discount *rule = offer ? offer : &house_offer;
  if (i < n) total[i] = rule->apply(10.0f + i);
}

int main() {
  PercentOff spring(0.2f);
  Discount *d_offer;
  float *d_total, total[32] = {};
  cudaMalloc(&d_offer, sizeof spring);
  cudaMalloc(&d_total, sizeof total);
  cudaMemcpy(d_offer, &spring, sizeof spring, cudaMemcpyHostToDevice); // <- here
  price_orders<<<1, 32>>>(d_offer, d_total, 32);
  cudaError_t e = cudaMemcpy(total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  printf("first order %.2f (%s)\n", total[0], cudaGetErrorString(e));
  cudaFree(d_offer);
  cudaFree(d_total);
  return 0;
}
