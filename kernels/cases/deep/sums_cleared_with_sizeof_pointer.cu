// sizeof is applied to the pointer, so only two sums are cleared.
// expect: unwritten-memory
// options: --deep
// mentions: cudaMemset, size of a pointer
__global__ void accumulate(float *sums) { sums[threadIdx.x] += 1; }

int main() {
  float *sums;
  cudaMalloc(&sums, 100 * sizeof(float));
  cudaMemset(sums, 0, sizeof sums); // <- here
  accumulate<<<1, 100>>>(sums);
  cudaDeviceSynchronize();
}
