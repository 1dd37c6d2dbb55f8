// Thrust's common algorithms, some of which size their work by a kernel's result.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2; }
};

int main() {
  thrust::device_vector<int> all(100000), odd(all.size());
  thrust::sequence(all.begin(), all.end());
  thrust::sort(all.begin(), all.end());
  thrust::inclusive_scan(all.begin(), all.end(), all.begin());
  odd.erase(thrust::copy_if(all.begin(), all.end(), odd.begin(), IsOdd()), odd.end());
  odd.erase(thrust::unique(odd.begin(), odd.end()), odd.end());
  thrust::reduce(odd.begin(), odd.end());
  all[7] = 42;
  return all[7] != 42;
}
