// A graph is built node by node, consumer first, with placeholders; its nodes are updated whenever the buffer moves.
// expect: clean
__global__ void add(const int *in, int *total) { atomicAdd(total, in[threadIdx.x]); }

int main() {
  int *staging, *buffer, *d_total, total = 0, *input = nullptr;
  cudaMallocHost(&staging, 32 * sizeof(int));
  for (int i = 0; i < 32; i++) staging[i] = 1;
  cudaMalloc(&buffer, 32 * sizeof(int));
  cudaMalloc(&d_total, sizeof total);
  void *arguments[] = {&input, &d_total};
  cudaKernelNodeParams kernel = {(void *)add, 1, 32, 0, arguments};
  cudaMemsetParams clear = {d_total, 0, 0, sizeof(int), 1, 1};
  cudaGraph_t graph;
  cudaGraphNode_t add_node, copy_node, clear_node;
  cudaGraphExec_t executable;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&add_node, graph, nullptr, 0, &kernel);
  cudaGraphAddMemsetNode(&clear_node, graph, nullptr, 0, &clear);
  cudaGraphAddMemcpyNode1D(&copy_node, graph, &clear_node, 1, buffer, staging, 32 * sizeof(int), cudaMemcpyHostToDevice);
#if CUDART_VERSION >= 13000
  cudaGraphAddDependencies(graph, &copy_node, &add_node, nullptr, 1);
#else
  cudaGraphAddDependencies(graph, &copy_node, &add_node, 1);
#endif
  cudaGraphInstantiate(&executable, graph, 0);
  int failures = 0;
  for (int round = 2; round < 5; round++) {
    cudaMalloc(&input, round * 32 * sizeof(int));
    cudaGraphExecMemcpyNodeSetParams1D(executable, copy_node, input, staging, 32 * sizeof(int), cudaMemcpyHostToDevice);
    cudaGraphExecKernelNodeSetParams(executable, add_node, &kernel);
    cudaFree(buffer);
    buffer = input;
    cudaGraphLaunch(executable, 0);
    cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
    failures += total != 32;
  }
  return failures;
}
