#include "conformance.cuh"

__global__ void plain(int *out) {
  if (out) *out = 1;
}

__global__ void __launch_bounds__(128) bounded(int *out) {
  if (out) *out = 1;
}

__global__ void __cluster_dims__(2, 1, 1) clustered() {}

__global__ void tiled(int *out, char flag, double scale) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = flag;
  __syncthreads();
  if (out) *out = tile[*out] * scale;
}

template <int count> __global__ void with_local_array(int *out) {
  if (!out) return;
  int values[count];
#pragma unroll 1
  for (int i = 0; i < count; i++) values[i] = out[i];
  *out = values[*out];
}

__global__ void with_many_registers(volatile float *out) {
  if (!out) return;
  float values[100];
#pragma unroll
  for (int i = 0; i < 100; i++) values[i] = out[i];
#pragma unroll
  for (int i = 0; i < 100; i++) out[i] = values[99 - i];
}

static void dimensions() {
  LAUNCH(plain<<<1, 1024>>>(0));
  LAUNCH(plain<<<0, 1>>>(0));
  LAUNCH(plain<<<1, 0>>>(0));
  LAUNCH(plain<<<1, 1025>>>(0));
  LAUNCH(plain<<<1, dim3(19, 19, 5)>>>(0));
  LAUNCH(plain<<<1, dim3(1, 1, 65)>>>(0));
  LAUNCH(plain<<<dim3(1, 70000), 1>>>(0));
  LAUNCH(plain<<<-1, 1>>>(0));
  LAUNCH(bounded<<<1, 128>>>(0));
  LAUNCH(bounded<<<1, 129>>>(0));
  LAUNCH(with_many_registers<<<1, 256>>>(0));
  LAUNCH(with_many_registers<<<1, 1024>>>(0));
  LAUNCH(with_local_array<1000><<<1, 1>>>(0));
  LAUNCH(with_local_array<200000><<<1, 1>>>(0));
  LAUNCH(clustered<<<4, 1>>>());
  LAUNCH(clustered<<<3, 1>>>());
  int *none = nullptr;
  void *arguments[] = {&none};
  CALL(cudaLaunchKernel((void *)plain, 1, 1, arguments));
  CALL(cudaLaunchKernel((void *)plain, 1, 1, nullptr));
  CALL(cudaLaunchKernel((void *)nullptr, 1, 1, arguments));
  CALL(cudaLaunchCooperativeKernel((void *)plain, 100, 256, arguments));
  CALL(cudaLaunchCooperativeKernel((void *)plain, 100000, 256, arguments));
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cudaLaunchConfig_t config{32, 1, 0, nullptr, &cluster, 1};
  for (unsigned size : {8, 3, 16}) {
    cluster.val.clusterDim = {size, 1, 1};
    CALL(cudaLaunchKernelEx(&config, plain, none));
  }
  CALL(cudaDeviceSynchronize());
  CALL(cudaLaunchKernel((void *)dimensions, 1, 1, arguments));
}

static void shared_memory_and_attributes() {
  const cudaFuncAttribute dynamic = cudaFuncAttributeMaxDynamicSharedMemorySize;
  LAUNCH(plain<<<1, 1, 49152>>>(0));
  LAUNCH(plain<<<1, 1, 49153>>>(0));
  LAUNCH(tiled<<<1, 1, 45056>>>(0, 0, 0));
  LAUNCH(tiled<<<1, 1, 45057>>>(0, 0, 0));
  CALL(cudaFuncSetAttribute(plain, dynamic, 232449));
  CALL(cudaFuncSetAttribute(tiled, dynamic, 232448));
  CALL(cudaFuncSetAttribute(plain, dynamic, 232448));
  LAUNCH(plain<<<1, 1, 232448>>>(0));
  CALL(cudaDeviceReset());
  LAUNCH(plain<<<1, 1, 232448>>>(0));
  CALL(cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  CALL(cudaFuncSetCacheConfig(plain, cudaFuncCachePreferL1));

  cudaFuncAttributes of;
  CALL(cudaFuncGetAttributes(&of, tiled));
  SHOW(of.sharedSizeBytes);
  SHOW(of.maxDynamicSharedSizeBytes);
  SHOW(of.preferredShmemCarveout);
  SHOW(of.ptxVersion * 1000 + of.binaryVersion);
  CALL(cudaFuncGetAttributes(&of, bounded));
  SHOW(of.maxThreadsPerBlock);
  CALL(cudaFuncGetAttributes(&of, with_many_registers));
  SHOW(of.maxThreadsPerBlock);
  CALL(cudaFuncGetAttributes(&of, with_local_array<1000>));
  SHOW(of.localSizeBytes);
  CALL(cudaFuncGetAttributes(&of, clustered));
  SHOW(of.clusterDimMustBeSet * 10 + of.requiredClusterWidth);
  size_t offset, size;
  CALL(cudaFuncGetParamInfo((void *)tiled, 2, &offset, &size));
  SHOW(offset * 100 + size);
  CALL(cudaFuncGetParamInfo((void *)tiled, 3, &offset, &size));
  CALL(cudaFuncGetAttributes(&of, (void *)dimensions));
}

static void occupancy() {
  int blocks, threads;
  for (void *kernel : {(void *)plain, (void *)bounded, (void *)tiled, (void *)with_many_registers})
    for (int size : {0, 1, 96, 200, 1024, 2048}) {
      printf("blocks of %d threads:", size);
      for (size_t shared : {0, 7000, 40000, 60000}) {
        cudaError_t result = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, size, shared);
        printf(" %d", result ? -result : blocks);
      }
      printf("\n");
    }
  CALL(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, with_many_registers));
  SHOW(threads);
}

static void error_state() {
  plain<<<0, 1>>>(0);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaPeekAtLastError());
  SHOW(cudaSetDevice(99));
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  for (int code : {0, 1, 2, 21, 209, 400, 700, 701, 710, 716, 900, 12345}) printf("%s: %s\n", cudaGetErrorName(cudaError_t(code)), cudaGetErrorString(cudaError_t(code)));
}

static void devices() {
  cudaDeviceProp of;
  int value;
  size_t limit;
  unsigned flags;
  CALL(cudaGetDeviceProperties(&of, 99));
  CALL(cudaGetDeviceProperties(nullptr, 0));
  CALL(cudaGetDeviceProperties(&of, 0));
  SHOW(of.major * 10 + of.minor);
  SHOW(of.sharedMemPerBlock);
  SHOW(of.sharedMemPerBlockOptin);
  SHOW(of.sharedMemPerMultiprocessor);
  SHOW(of.regsPerBlock);
  SHOW(of.maxThreadsPerMultiProcessor);
  SHOW(of.maxBlocksPerMultiProcessor);
  SHOW(of.maxThreadsDim[2] + of.maxGridSize[1]);
  SHOW(of.totalConstMem + of.memPitch + of.textureAlignment);
  SHOW(of.maxTexture2D[1] + of.maxTexture3D[2]);
  CALL(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  CALL(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  CALL(cudaGetDeviceCount(nullptr));
  CALL(cudaSetDevice(-1));
  CALL(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  CALL(cudaGetDeviceFlags(&flags));
  SHOW(flags);
  CALL(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(value);
  CALL(cudaDeviceEnablePeerAccess(0, 0));
  CALL(cudaDeviceEnablePeerAccess(99, 0));
  CALL(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  SHOW(limit);
  CALL(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  SHOW(limit);
  CALL(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  CALL(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  CALL(cudaDeviceSetLimit(cudaLimit(99), 1));
}

int main() { return run({GROUP(dimensions), GROUP(shared_memory_and_attributes), GROUP(occupancy), GROUP(error_state), GROUP(devices)}); }
