// Host code that touches memory with no access rights, as device memory is.
// Each FAULTS line ends with the function that it is in and the call that it makes.
#include "probe.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <sys/mman.h>
#include <thread>
#include <thrust/sort.h>
#include <vector>

#define FAULTS(...)                                                                                \
  if (__LINE__ == wanted) {                                                                        \
    probe_catch_fault(__LINE__);                                                                   \
    __VA_ARGS__;                                                                                   \
    exit(sink + 1);                                                                                \
  }

int wanted, *device;
volatile int sink;

namespace cuda { // not the toolkit's
inline void peek() {
  FAULTS(sink = *device); // cuda::peek -
}
} // namespace cuda

int main(int, char **argv) {
  wanted = atoi(argv[1]);
  device = (int *)mmap(nullptr, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 1024;
  FAULTS(*(volatile int *)device = 1);                         // main -
  FAULTS(free(device));                                        // main free
  FAULTS(delete[] device);                                     // main operator delete[]
  FAULTS(memcpy(device, argv, wanted));                        // main memcpy
  FAULTS(thrust::sort(device, device + 99));                   // main thrust::sort
  FAULTS(std::sort(device, device + 99));                      // main std::sort
  FAULTS(sink = (float)*(__half *)device);                     // main *
  FAULTS(sink = std::vector<int>(device, device + wanted)[1]); // main std::vector
  cuda::peek();
  std::thread([] {
    FAULTS(sink = *device); // main::{lambda} -
  }).join();
  return 1;
}
