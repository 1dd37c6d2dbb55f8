// With relocatable device code, a called method follows the device pointer of an object that also holds a host one.
// expect: clean
// flags: -rdc=true
struct Polynomial {
  int degree;
  double *on_host, *on_device;
  __host__ __device__ __noinline__ double at(double x) const;
};

__host__ __device__ double Polynomial::at(double x) const {
#ifdef __CUDA_ARCH__
  const double *coefficients = on_device;
#else
  const double *coefficients = on_host;
#endif
  double y = 0;
  for (int k = degree; k >= 0; k--) y = y * x + coefficients[k];
  return y;
}

__global__ void evaluate(Polynomial p, double *y) { y[threadIdx.x] = p.at(threadIdx.x); }

int main() {
  double coefficients[] = {1, 2, 3}, *y, last = 0;
  Polynomial p{2, coefficients};
  cudaMalloc(&p.on_device, sizeof coefficients);
  cudaMemcpy(p.on_device, p.on_host, sizeof coefficients, cudaMemcpyHostToDevice);
  cudaMalloc(&y, 32 * sizeof(double));
  evaluate<<<1, 32>>>(p, y);
  cudaMemcpy(&last, y + 31, sizeof last, cudaMemcpyDeviceToHost);
  return last != p.at(31);
}
