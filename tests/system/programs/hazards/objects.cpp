// Throws through CUDA-calling frames, and frees in a static destructor.
#include "support.h"

#include <stdexcept>

struct Buffer {
  CUdeviceptr address = (use_device(0), allocate());
  ~Buffer() { printf("freed: %d\n", cuMemFree(address)); }
};

static Buffer global;

int main() {
  try {
    Buffer local;
    free_twice();
    throw std::runtime_error("thrown");
  } catch (const std::exception &error) {
    puts(error.what());
  }
}
