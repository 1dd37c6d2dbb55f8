// A hand-built graph runs well, until its kernel node is updated with a host array.
// expect: host-pointer
// mentions: iota, cudaGraphLaunch
#include <cstdio>

__global__ void iota(int *out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  int *out, results[32];
  cudaMalloc(&out, sizeof results);
  void *arguments[] = {&out};
  cudaKernelNodeParams kernel = {(void *)iota, 1, 32, 0, arguments};
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, 0);
  out = results;
  cudaGraphExecKernelNodeSetParams(executable, node, &kernel); // <- here
  cudaGraphLaunch(executable, 0);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
