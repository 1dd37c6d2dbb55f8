// Uploaded counts and sentinel indices would be out of range, but earlier kernels, or the same one, replace them first.
// expect: clean
#include <vector>

__device__ int limit = 1 << 20;
__device__ unsigned finished_blocks;

__global__ void assign(int *owner) { owner[threadIdx.x] = threadIdx.x % 4, limit = 4; }
__global__ void vote(const int *owner, int *votes) { atomicAdd(&votes[owner[threadIdx.x]], 1); }

__global__ void double_up_to_limit(int *votes) {
  if (threadIdx.x < limit) votes[threadIdx.x] *= 2;
}

__global__ void append_multiples(int *count, int *list) {
  if (threadIdx.x % 16 == 0) list[atomicAdd(count, 1)] = 1;
}

__global__ void repair_then_use(int *slot, int *votes) {
  if (threadIdx.x == 31) *slot = 0;
  __syncthreads();
  atomicAdd(&votes[*slot], 1);
}

// The block that finishes last adds up, and resets the flag for the next launch.
__global__ void total(const int *votes, const int *list, volatile int *partial, int *out) {
  partial[blockIdx.x] = votes[blockIdx.x] + list[blockIdx.x];
  __threadfence();
  if (atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1) *out = partial[0] + partial[1] + partial[2] + partial[3];
}

int *filled(int count, int value) {
  int *device;
  cudaMalloc(&device, count * sizeof(int));
  cudaMemcpy(device, std::vector<int>(count, value).data(), count * sizeof(int), cudaMemcpyHostToDevice);
  return device;
}

int main() {
  int *owner = filled(64, -1), *votes = filled(4, 0), *list, *partial, *out, result = 0;
  for (int **buffer : {&list, &partial, &out}) cudaMalloc(buffer, 4 * sizeof(int));
  assign<<<1, 64>>>(owner);
  vote<<<1, 64>>>(owner, votes);
  double_up_to_limit<<<1, 64>>>(votes);
  append_multiples<<<1, 64>>>(filled(1, 0), list);
  repair_then_use<<<1, 32>>>(filled(1, -1), votes);
  for (int round = 0; round < 2; round++) total<<<4, 1>>>(votes, list, partial, out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result != 128 + 32 + 4;
}
