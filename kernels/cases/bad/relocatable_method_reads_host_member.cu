// With relocatable device code, a method that is really called follows a host pointer.
// expect: host-pointer
// mentions: evaluate, coefficients
// flags: -rdc=true
#include <cstdio>

struct Polynomial {
  int degree;
  double *coefficients;
  __device__ __noinline__ double at(double x) const;
};

__device__ double Polynomial::at(double x) const {
  double y = 0;
  for (int k = degree; k >= 0; k--) y = y * x + coefficients[k];
  return y;
}

__global__ void evaluate(Polynomial p, double *y) { y[threadIdx.x] = p.at(threadIdx.x); }

int main() {
  double coefficients[] = {1, 2, 3}, *y;
  cudaMalloc(&y, 32 * sizeof(double));
  evaluate<<<1, 32>>>({2, coefficients}, y); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
