// A [=] device lambda in a member function uses members, so it captures the host `this` pointer.
// expect: host-pointer
// mentions: for_each_cell, this
// flags: -std=c++17 --extended-lambda
#include <cstdio>

template <class F> __global__ void for_each_cell(int n, F body) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) body(i);
}

struct Reservoir {
  float *level = nullptr;
  float rainfall = 0.25f;
  int cells;
  explicit Reservoir(int n) : cells(n) {
    cudaMalloc(&level, n * sizeof(float));
    cudaMemset(level, 0, n * sizeof(float));
  }
  void rain() {
    auto body = [=] __device__(int i) { level[i] += rainfall; };
    for_each_cell<<<(cells + 63) / 64, 64>>>(cells, body); // <- here
  }
};

int main() {
  Reservoir lake(500);
  lake.rain();
  float first = -1;
  cudaError_t e = cudaMemcpy(&first, lake.level, sizeof first, cudaMemcpyDeviceToHost);
  printf("level %.2f (%s)\n", first, cudaGetErrorString(e));
  cudaFree(lake.level);
  return 0;
}
