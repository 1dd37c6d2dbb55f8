// A list is copied with host links; a first kernel rebases them onto the device pool and a second one walks them.
// expect: clean
#include <vector>

struct Stop {
  int passengers;
  Stop *next;
};

__global__ void rebase(Stop *pool, int n, const Stop *host_base) {
  int i = threadIdx.x;
  if (i < n && pool[i].next) pool[i].next = pool + (pool[i].next - host_base);
}
__global__ void ride(const Stop *s, int max_stops, int *total) {
  int acc = 0;
  for (int k = 0; s && k < max_stops; ++k, s = s->next) acc += s->passengers;
  *total = acc;
}

int main() {
  const int n = 30;
  std::vector<Stop> line(n);
  for (int i = 0; i < n; ++i) line[i] = {i, i + 1 < n ? &line[i + 1] : nullptr};
  Stop *d_line;
  int *d_total, total = -1;
  cudaMalloc(&d_line, n * sizeof(Stop));
  cudaMalloc(&d_total, sizeof(int));
  cudaMemcpy(d_line, line.data(), n * sizeof(Stop), cudaMemcpyHostToDevice);
  rebase<<<1, 32>>>(d_line, n, line.data());
  ride<<<1, 1>>>(d_line, n, d_total);
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  cudaFree(d_line);
  cudaFree(d_total);
  return total == n * (n - 1) / 2 && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
