// Uploads that cover a quarter of a buffer, whose rest is written by other means or never read.
// expect: clean
#include <vector>

__global__ void sum(const int *values, int n, int *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(total, values[i]);
}

__global__ void fill(int *values, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) values[i] = 1;
}

// Reads the whole buffer, padding included, and uses only what was uploaded.
__global__ void sum_padded(const int *values, int n, int *total) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0)
    for (int i = 0; i < n; i++) *total += tile[i];
}

int main() {
  const int n = 1000, quarter = n / 4;
  const size_t bytes = quarter * sizeof(int);
  std::vector<int> ones(quarter, 1);
  int *buffers[5], *padded, *d_total, total = 0;
  cudaMalloc(&d_total, sizeof total);
  cudaMemset(d_total, 0, sizeof total);
  for (int *&buffer : buffers) {
    cudaMalloc(&buffer, n * sizeof(int));
    cudaMemcpy(buffer, ones.data(), bytes, cudaMemcpyHostToDevice);
  }
  for (int part = 1; part < 4; part++) {
    cudaMemcpy(buffers[1] + part * quarter, ones.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(buffers[2] + part * quarter, buffers[2], bytes, cudaMemcpyDeviceToDevice);
  }
  fill<<<1, 256>>>(buffers[3] + quarter, n - quarter);
  cudaMemset(buffers[4] + quarter, 0, 3 * bytes);
  for (int i = 0; i < 5; i++) sum<<<4, 256>>>(buffers[i], i ? n : quarter, d_total);

  cudaMalloc(&padded, 1024 * sizeof(int));
  cudaMemcpy(padded, ones.data(), bytes, cudaMemcpyHostToDevice);
  sum_padded<<<1, 1024>>>(padded, quarter, d_total);
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  return total != 3 * n + 3 * quarter;
}
