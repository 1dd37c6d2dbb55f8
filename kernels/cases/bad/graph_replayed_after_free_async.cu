// A captured graph is replayed after the buffer it recorded was replaced and released with cudaFreeAsync.
// expect: freed-pointer
// mentions: age_sessions
#include <cstdio>

__global__ void age_sessions(int *age, int n) {
  if (threadIdx.x < n) age[threadIdx.x] += 1;
}

int main() {
  cudaStream_t s;
  cudaStreamCreate(&s);
  int *d_age, *d_bigger;
  cudaMallocAsync(&d_age, 64 * sizeof(int), s);
  cudaMemsetAsync(d_age, 0, 64 * sizeof(int), s);
  cudaGraph_t graph;
  cudaGraphExec_t tick;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  age_sessions<<<1, 64, 0, s>>>(d_age, 64);
  cudaStreamEndCapture(s, &graph);
  cudaGraphInstantiate(&tick, graph, 0);
  cudaGraphLaunch(tick, s);

  cudaMallocAsync(&d_bigger, 4096 * sizeof(int), s);
  cudaMemcpyAsync(d_bigger, d_age, 64 * sizeof(int), cudaMemcpyDeviceToDevice, s);
  cudaFreeAsync(d_age, s);
  d_age = d_bigger;
  cudaGraphLaunch(tick, s); // <- here

  int age = -1;
  cudaMemcpyAsync(&age, d_age, sizeof age, cudaMemcpyDeviceToHost, s);
  cudaStreamSynchronize(s);
  printf("age after two ticks: %d\n", age);
  cudaFreeAsync(d_age, s);
  cudaGraphExecDestroy(tick);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(s);
  return 0;
}
