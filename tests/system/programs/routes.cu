// `routes ROUTE`: a host pointer reaches a kernel by each way of launching one.
#include <cstdio>
#include <cuda.h>
#include <string>

__global__ void fill(char tag, int *values) { values[threadIdx.x] = tag; }

int main(int, char **argv) {
  std::string route = argv[1];
  int host[32];
  struct {
    char tag;
    int *values;
  } packed = {1, host};
  void *arguments[] = {&packed.tag, &packed.values};
  size_t size = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  cudaLaunchConfig_t config = {1, 32};
  cudaFunction_t function;
  cudaGetFuncBySymbol(&function, (void *)fill);
  if (route == "chevrons") fill<<<1, 32>>>(1, host);                   // chevrons
  if (route == "extended") cudaLaunchKernelEx(&config, fill, 1, host); // extended
  if (route == "cooperative")
    cudaLaunchCooperativeKernel((void *)fill, 1, 32, arguments); // cooperative
  if (route == "extra")
    cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra); // extra
  if (route == "loop")
    for (int i = 0; i < 3; i++) fill<<<1, 32>>>(1, host); // loop
  if (route == "oversized") fill<<<1, 4096>>>(1, host);
  puts("launched");
  cudaDeviceSynchronize();
}
