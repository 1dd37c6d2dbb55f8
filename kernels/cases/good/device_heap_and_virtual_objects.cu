// Memory from in-kernel malloc and a virtual object from in-kernel new travel through the host as kernel arguments.
// expect: clean
// needs: gpu
#include <cstdlib>

struct Rule {
  __device__ virtual int apply(int v) const { return v; }
  __device__ virtual ~Rule() {}
};
struct Triple : Rule {
  __device__ int apply(int v) const override { return 3 * v; }
};
struct Handles {
  int *cells;
  Rule *rule;
};

__global__ void create(Handles *h, int n) {
  h->cells = (int *)malloc(n * sizeof(int));
  h->rule = new Triple;
  if (h->cells)
    for (int i = 0; i < n; ++i) h->cells[i] = i;
}
__global__ void evaluate(const int *cells, const Rule *rule, int *sum) { atomicAdd(sum, rule->apply(cells[threadIdx.x])); }
__global__ void destroy(Handles h) {
  free(h.cells);
  delete h.rule;
}

int main() {
  const int n = 32;
  Handles *d_h, h{};
  int *d_sum, sum = -1;
  cudaMalloc(&d_h, sizeof h);
  cudaMalloc(&d_sum, sizeof sum);
  cudaMemset(d_sum, 0, sizeof sum);
  create<<<1, 1>>>(d_h, n);
  cudaMemcpy(&h, d_h, sizeof h, cudaMemcpyDeviceToHost);
  if (!h.cells || !h.rule) return 1;
  evaluate<<<1, n>>>(h.cells, h.rule, d_sum);
  destroy<<<1, 1>>>(h);
  cudaMemcpy(&sum, d_sum, sizeof sum, cudaMemcpyDeviceToHost);
  cudaFree(d_h);
  cudaFree(d_sum);
  return sum == 3 * n * (n - 1) / 2 && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
