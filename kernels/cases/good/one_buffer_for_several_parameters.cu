// One buffer is both input and output, both ends of a partition, interleaved outputs and an output that is switched off.
// expect: clean
__global__ void iota(int *out) { out[threadIdx.x] = threadIdx.x; }
__global__ void add(const int *a, const int *b, int *sum) { sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }

__global__ void route(const int *in, int *small, int *large) {
  if (sqrtf(in[threadIdx.x]) < 4)
    small[threadIdx.x] = 1;
  else
    large[threadIdx.x] = 2;
}

__global__ void split(int *real, int *imaginary, int stride) {
  real[threadIdx.x * stride] += 1;
  imaginary[threadIdx.x * stride] += 1;
}

__global__ void with_gradient(int *value, int *gradient, bool wants_gradient) {
  value[threadIdx.x] += 1;
  if (wants_gradient) gradient[threadIdx.x] = 0;
}

__global__ void count_both(const int *in, int *threes, int *fours) { atomicAdd(threes, in[threadIdx.x] == 3), atomicAdd(fours, in[threadIdx.x] == 4); }

int main() {
  int *values, *d_count, count = 0;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaMalloc(&d_count, sizeof count);
  cudaMemset(d_count, 0, sizeof count);
  iota<<<1, 32>>>(values);
  add<<<1, 32>>>(values, values, values);
  route<<<1, 32>>>(values, values, values);
  split<<<1, 16>>>(values, values + 1, 2);
  with_gradient<<<1, 32>>>(values, values, false);
  count_both<<<1, 32>>>(values, d_count, d_count);
  cudaMemcpy(&count, d_count, sizeof count, cudaMemcpyDeviceToHost);
  return count != 32;
}
