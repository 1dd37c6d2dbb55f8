// The buffer is grown between replays, and the graph's copy node keeps the old address.
// expect: freed-pointer
// mentions: graph
#include <cstdio>

int main() {
  float *staging, *buffer, *larger;
  cudaMallocHost(&staging, 1024);
  cudaMalloc(&buffer, 1024);
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, buffer, staging, 1024, cudaMemcpyHostToDevice);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, 0);
  cudaMalloc(&larger, 2048);
  cudaFree(buffer); // <- here
  cudaGraphLaunch(executable, 0);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
