// A Thrust functor keeps the data pointer of a std::vector.
// expect: host-pointer
// mentions: table
#include <cstdio>
#include <thrust/device_ptr.h>
#include <thrust/transform.h>
#include <vector>

struct Lookup {
  const float *table;
  __device__ float operator()(int key) const { return table[key]; }
};

int main() {
  std::vector<float> table(16, 1.5f);
  int *keys;
  float *out;
  cudaMalloc(&keys, 1000 * sizeof(int));
  cudaMalloc(&out, 1000 * sizeof(float));
  cudaMemset(keys, 0, 1000 * sizeof(int));
  thrust::device_ptr<int> first(keys);
  try {
    thrust::transform(first, first + 1000, thrust::device_pointer_cast(out), Lookup{table.data()}); // <- here
  } catch (const std::exception &error) {
    printf("%s\n", error.what());
  }
}
