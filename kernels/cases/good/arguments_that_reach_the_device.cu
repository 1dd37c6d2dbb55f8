// A reference to device memory, a function pointer read from a symbol, a device counter and a reduction.
// expect: clean
struct Settings {
  float dt, gravity;
};
using Function = float (*)(float);

__host__ __device__ float parabola(float x) { return x * x; }
__device__ Function device_parabola = parabola;
__device__ float *field;

__global__ void advance(float *speed, const Settings &settings) { speed[threadIdx.x] += settings.dt * settings.gravity; }
__global__ void tabulate(Function f) { field[threadIdx.x] += f(threadIdx.x); }

__global__ void count_above(const float *values, float threshold, int *count) {
  if (values[threadIdx.x] > threshold) atomicAdd(count, 1);
}

__global__ void total(const float *values, float *partial, int n) {
  __shared__ float cache[32];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += values[i];
  cache[threadIdx.x] = sum;
  __syncthreads();
  for (int half = blockDim.x / 2; half; half /= 2) {
    if (threadIdx.x < half) cache[threadIdx.x] += cache[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) partial[blockIdx.x] = cache[0];
}

int main() {
  Settings settings{0.5f, 10}, *d_settings;
  float *values, *d_partial, partial[2];
  int *d_count, count = 0;
  Function function;
  cudaMalloc(&d_settings, sizeof settings);
  cudaMalloc(&values, 64 * sizeof(float));
  cudaMalloc(&d_partial, sizeof partial);
  cudaMalloc(&d_count, sizeof count);
  cudaMemcpy(d_settings, &settings, sizeof settings, cudaMemcpyHostToDevice);
  cudaMemcpy(d_count, &count, sizeof count, cudaMemcpyHostToDevice);
  cudaMemset(values, 0, 64 * sizeof(float));
  cudaMemcpyToSymbol(field, &values, sizeof values);
  cudaMemcpyFromSymbol(&function, device_parabola, sizeof function);
  advance<<<1, 64>>>(values, *d_settings);
  tabulate<<<1, 64>>>(function);
  count_above<<<1, 64>>>(values, 100, d_count);
  total<<<2, 32>>>(values, d_partial, 64);
  cudaMemcpy(&count, d_count, sizeof count, cudaMemcpyDeviceToHost);
  cudaMemcpy(partial, d_partial, sizeof partial, cudaMemcpyDeviceToHost);
  return count != 54 || partial[0] + partial[1] != 64 * 5 + 85344;
}
