// Thrust and CUB, with a functor that holds a device pointer and temporary storage that nothing initialises.
// expect: clean
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

struct Lookup {
  const int *table;
  __device__ int operator()(int key) const { return table[key % 16]; }
};

int main() {
  const int n = 16000;
  thrust::device_vector<int> table(16), keys(n);
  thrust::sequence(table.begin(), table.end());
  thrust::sequence(keys.begin(), keys.end());
  thrust::transform(keys.begin(), keys.end(), keys.begin(), Lookup{table.data().get()});

  int *sorted, last = 0;
  void *temporary = nullptr;
  size_t sort_bytes = 0, scan_bytes = 0;
  cudaMalloc(&sorted, n * sizeof(int));
  cub::DeviceRadixSort::SortKeys(nullptr, sort_bytes, keys.data().get(), sorted, n);
  cub::DeviceScan::InclusiveSum(nullptr, scan_bytes, sorted, sorted, n);
  cudaMalloc(&temporary, std::max(sort_bytes, scan_bytes));
  cub::DeviceRadixSort::SortKeys(temporary, sort_bytes, keys.data().get(), sorted, n);
  cub::DeviceScan::InclusiveSum(temporary, scan_bytes, sorted, sorted, n);
  cudaMemcpy(&last, sorted + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  return thrust::reduce(keys.begin(), keys.end()) != 120000 || last != 120000;
}
