// Each WATCHED line ends with the function that it is in and the call that it makes.
#include "probe.h"

#define SEPARATE __attribute__((noinline))

__constant__ int limit;
__global__ void plain(float *values) { *values = limit; }
static __global__ void file_local(float *values) { *values = 2; }
extern "C" __global__ void c_linkage(float *values) { *values = 3; }
template <class T> __global__ void fill(T *values) { *values = 4; }
template <class F> __global__ void each(F body) { body(); }
namespace {
__global__ void unnamed(float *values) { *values = 5; }
} // namespace
namespace kernels {
__global__ void scale(float *values) { *values *= 2; }
} // namespace kernels

SEPARATE void scale(float *values) {
  WATCHED(kernels::scale<<<1, 1>>>(values)); // scale cudaLaunchKernel
}

struct Reservoir {
  float *level;
  SEPARATE void rain() {
    auto body = [=] __device__() { *level += 1; };
    WATCHED(each<<<1, 1>>>(body)); // Reservoir::rain cudaLaunchKernel
  }
};

extern "C" SEPARATE void cudaInit() {
  WATCHED(cudaSetDevice(0)); // cudaInit cudaSetDevice
}

template <class T> SEPARATE void cudaAllocate(T **values) {
  WATCHED(cudaMalloc(values, 4)); // cudaAllocate<float> cudaMalloc
}

// GCC may make a copy of this kernel's host function for the constant.
template <class T> SEPARATE __global__ void repeat(T *values, int count) { *values = count; }

SEPARATE void repeat_often(float *values, int turns) {
  for (int i = 0; i < turns; i++) repeat<<<1, 1>>>(values, 7);
  for (int i = 0; i < turns; i++) repeat<<<2, 1>>>(values + i, 7);
  WATCHED(repeat<<<1, 1>>>(values, 7)); // repeat_often cudaLaunchKernel
}

int main(int argc, char **) {
  float *values = nullptr, host = 0;
  void *arguments[] = {&values};
  cudaFree(nullptr);
  cudaInit();
  cudaAllocate(&values);
  scale(values);
  repeat_often(values, argc);
  Reservoir{values}.rain();
  WATCHED(cudaMemcpy(values, &host, 4, cudaMemcpyDefault));  // main cudaMemcpy
  WATCHED(cudaMemcpyToSymbol(limit, &host, 4));              // main cudaMemcpyToSymbol
  WATCHED(plain<<<1, 1>>>(values));                          // main cudaLaunchKernel
  WATCHED(file_local<<<1, 1>>>(values));                     // main cudaLaunchKernel
  WATCHED(c_linkage<<<1, 1>>>(values));                      // main cudaLaunchKernel
  WATCHED(unnamed<<<1, 1>>>(values));                        // main cudaLaunchKernel
  WATCHED(fill<<<1, 1>>>(values));                           // main cudaLaunchKernel
  WATCHED(cudaLaunchKernel((void *)plain, 1, 1, arguments)); // main cudaLaunchKernel
  WATCHED(cudaDeviceSynchronize());                          // main cudaDeviceSynchronize
}
