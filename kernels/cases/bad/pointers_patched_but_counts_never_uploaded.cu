// Each bucket's pointer is patched into the device array, but the structs themselves are never copied.
// expect: unwritten-memory
// mentions: totals, count
#include <cstdio>

struct Bucket {
  int count;
  float *items;
};

__global__ void totals(const Bucket *buckets, float *out) {
  const Bucket &bucket = buckets[threadIdx.x];
  float sum = 0;
  for (int k = 0; k < bucket.count; k++) sum += bucket.items[k];
  out[threadIdx.x] = sum;
}

int main() {
  Bucket *buckets;
  float *out;
  cudaMalloc(&buckets, 8 * sizeof(Bucket));
  cudaMalloc(&out, 8 * sizeof(float));
  for (int i = 0; i < 8; i++) {
    float *items;
    cudaMalloc(&items, 10 * sizeof(float));
    cudaMemset(items, 0, 10 * sizeof(float));
    cudaMemcpy(&buckets[i].items, &items, sizeof items, cudaMemcpyHostToDevice);
  }
  totals<<<1, 8>>>(buckets, out); // <- here
  cudaDeviceSynchronize();
}
