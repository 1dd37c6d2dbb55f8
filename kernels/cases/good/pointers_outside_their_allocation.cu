// Base pointers that lie in a neighbour, in freed memory or nowhere, and that the index brings back into their buffer.
// expect: clean
__global__ void fill_owned_range(int *global, int first, int count) {
  int i = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < first + count) global[i] = 1;
}

__global__ void fill_backwards(int *end) { end[-1 - (int)threadIdx.x] = 1; }

__global__ void fill_rebased(const int *host_position, const int *host_start, int *device_start) { device_start[host_position - host_start + threadIdx.x] = 1; }

int main() {
  const int n = 128;
  int *buffers[6], host[n], total = 0;
  for (int *&buffer : buffers) cudaMalloc(&buffer, sizeof host);
  cudaFree(buffers[0]);
  fill_owned_range<<<1, 256>>>(buffers[1] - 1, 1, n);
  fill_owned_range<<<1, 256>>>(buffers[2] - n, n, n);
  fill_owned_range<<<1, 256>>>(buffers[3] - 100000000, 100000000, n);
  fill_backwards<<<1, n>>>(buffers[4] + n);
  fill_rebased<<<1, n>>>(host, host, buffers[5]);
  for (int i = 1; i < 6; i++) {
    cudaMemcpy(host, buffers[i], sizeof host, cudaMemcpyDeviceToHost);
    for (int value : host) total += value;
  }
  return total != 5 * n;
}
