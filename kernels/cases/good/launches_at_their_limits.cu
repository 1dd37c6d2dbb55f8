// Launch bounds, clusters, a cooperative grid, the largest y dimension and dynamic shared memory, each just legal.
// expect: clean
__global__ void __launch_bounds__(128) bounded(int *blocks) {
  if (threadIdx.x == 0) atomicAdd(blocks, 1);
}

__global__ void __cluster_dims__(4, 1, 1) clustered(int *blocks) {
  if (threadIdx.x == 0) atomicAdd(blocks, 1);
}

__global__ void staged(int *blocks) {
  extern __shared__ int ones[];
  ones[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(blocks, ones[blockDim.x - 1]);
}

int main() {
  int *d_blocks, blocks = 0, processors = 0, resident = 0;
  cudaMalloc(&d_blocks, sizeof blocks);
  cudaMemset(d_blocks, 0, sizeof blocks);
  bounded<<<dim3(1, 65535), 128>>>(d_blocks);
  clustered<<<12, 32>>>(d_blocks);
  cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 96 * 1024);
  staged<<<1, 1024, 96 * 1024>>>(d_blocks);
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, bounded, 128, 0);
  void *arguments[] = {&d_blocks};
  cudaLaunchCooperativeKernel((void *)bounded, processors * resident, 128, arguments);
  cudaMemcpy(&blocks, d_blocks, sizeof blocks, cudaMemcpyDeviceToHost);
  return blocks != 65535 + 12 + 1 + processors * resident;
}
