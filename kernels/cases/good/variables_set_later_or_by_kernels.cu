// __device__ pointers start out null, or with an initial value, and are set before they are followed.
// expect: clean
__device__ int storage[32];
__device__ int *preset = storage;
__device__ int *set_by_kernel;
__device__ int *set_by_host;
__device__ int *optional;

__global__ void choose(int *buffer) { set_by_kernel = buffer; }
__global__ void fill() {
  preset[threadIdx.x] = 1;
  set_by_kernel[threadIdx.x] = 2;
  set_by_host[threadIdx.x] = 3;
  if (optional) optional[threadIdx.x] = 4;
}

int main() {
  int *buffer, *upper, result[64];
  cudaMalloc(&buffer, sizeof result);
  upper = buffer + 32;
  cudaMemcpyToSymbol(set_by_host, &upper, sizeof upper);
  choose<<<1, 1>>>(buffer);
  fill<<<1, 32>>>();
  cudaMemcpy(result, buffer, sizeof result, cudaMemcpyDeviceToHost);
  return result[0] != 2 || result[63] != 3;
}
