// A transpose, a tiled product, a sparse product and a histogram, each with buffers of exactly the right size.
// expect: clean
#include <vector>

__global__ void transpose(const float *in, float *out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

__global__ void multiply(const float *a, const float *b, float *c, int n, int inner) {
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int k0 = 0; k0 < inner; k0 += 16) {
    left[ty][tx] = row < n && k0 + tx < inner ? a[row * inner + k0 + tx] : 0;
    right[ty][tx] = column < n && k0 + ty < inner ? b[(k0 + ty) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

__global__ void spmv(int rows, const int *starts, const int *columns, const float *values, const float *x, float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

__global__ void histogram(const float *values, int *bins) { atomicAdd(&bins[(unsigned char)values[threadIdx.x]], 1); }

template <class T> T *upload(const std::vector<T> &host) {
  T *device;
  cudaMalloc(&device, host.size() * sizeof(T));
  cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

int main() {
  const int n = 100, inner = 150;
  float *a = upload(std::vector<float>(n * inner, 1)), *b, *c, *y;
  cudaMalloc(&b, n * inner * sizeof(float));
  cudaMalloc(&c, n * n * sizeof(float));
  cudaMalloc(&y, n * sizeof(float));
  transpose<<<dim3(10, 7), dim3(16, 16)>>>(a, b, inner, n);
  multiply<<<dim3(7, 7), dim3(16, 16)>>>(a, b, c, n, inner);
  std::vector<int> diagonal(n);
  for (int i = 0; i < n; i++) diagonal[i] = i;
  int *columns = upload(diagonal), *bins = upload(std::vector<int>(inner + 1)), count = 0;
  diagonal.push_back(n);
  spmv<<<1, 128>>>(n, upload(diagonal), columns, c, a, y);
  histogram<<<1, n>>>(y, bins);
  cudaMemcpy(&count, bins + inner, sizeof count, cudaMemcpyDeviceToHost);
  return count != n;
}
