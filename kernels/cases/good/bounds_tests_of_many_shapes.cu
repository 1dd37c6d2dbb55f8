// Rounded-up grids kept in bounds by tests, clamps, wrap-around, vector tails and shortened chunks.
// expect: clean
#include <algorithm>

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void fill(int *out, int n) {
  for (int i = thread_number(); i < n; i += gridDim.x * blockDim.x) out[i] = 1;
}

__global__ void add_in_fours(int *values, int n) {
  int i = thread_number();
  if (i < n / 4) {
    int4 v = ((int4 *)values)[i];
    ((int4 *)values)[i] = {v.x + 1, v.y + 1, v.z + 1, v.w + 1};
  }
  if (i < n % 4) values[n - 1 - i]++;
}

__global__ void neighbours(const int *in, int *out, int n) {
  unsigned i = thread_number();
  if (i > n - 1) return;
  int clamped = in[max((int)i - 1, 0)] + in[min(i + 1, n - 1)];
  int wrapped = in[(i + n - 1) % n] + in[i + 1 == n ? 0 : i + 1];
  out[i] = clamped + wrapped + (i - 1 < n ? in[i - 1] : 2);
}

__global__ void resample(const int *in, int *out, int n, float scale) {
  int i = thread_number();
  float position = i * scale;
  if (position < n * scale) out[i] = in[(int)position];
}

__global__ void add_one(int *chunk, int count) {
  if (thread_number() < count) chunk[thread_number()]++;
}

__global__ void sum(const int *values, int n, int *total) {
  int value = thread_number() < n ? values[thread_number()] : 0;
  for (int step = 16; step; step /= 2) value += __shfl_down_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0) atomicAdd(total, value);
}

int main() {
  const int n = 100003, blocks = (n + 255) / 256, chunk = 4096;
  int *a, *b, *d_total, total = 0;
  cudaMalloc(&a, n * sizeof(int));
  cudaMalloc(&b, n * sizeof(int));
  cudaMalloc(&d_total, sizeof total);
  cudaMemset(d_total, 0, sizeof total);
  fill<<<40, 256>>>(a, n);
  add_in_fours<<<blocks, 256>>>(a, n);
  neighbours<<<blocks, 256>>>(a, b, n);
  resample<<<blocks, 256>>>(b, a, n, 0.5f);
  for (int start = 0; start < n; start += chunk) add_one<<<chunk / 256, 256>>>(a + start, std::min(chunk, n - start));
  sum<<<blocks, 256>>>(a, n, d_total);
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  return total != 11 * n;
}
