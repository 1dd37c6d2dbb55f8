// cudaMemset is given the number of bins, so three quarters of them start from garbage.
// expect: unwritten-memory
// options: --deep
// mentions: cudaMemset, 256 bytes, number of elements
const int BINS = 256;

__global__ void count(int *bins) { atomicAdd(&bins[threadIdx.x * 7 % BINS], 1); }

int main() {
  int *bins;
  cudaMalloc(&bins, BINS * sizeof(int));
  cudaMemset(bins, 0, BINS); // <- here
  count<<<4, 256>>>(bins);
  cudaDeviceSynchronize();
}
