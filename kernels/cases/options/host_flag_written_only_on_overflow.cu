// A host address is passed for a flag that this input never makes the kernel write.
// expect: suspect-pointer
// mentions: grow
// options: --checks=+suspect-pointer
__global__ void grow(float *values, int *overflowed) {
  values[threadIdx.x] = expf(values[threadIdx.x]);
  if (isinf(values[threadIdx.x])) *overflowed = 1;
}

int main() {
  float *values;
  int overflowed = 0;
  cudaMalloc(&values, 32 * sizeof(float));
  cudaMemset(values, 0, 32 * sizeof(float));
  grow<<<1, 32>>>(values, &overflowed); // <- here
  cudaDeviceSynchronize();
}
