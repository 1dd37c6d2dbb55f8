#include "conformance.cuh"

__global__ void take(int value) {}

static void count(void *calls) { ++*(int *)calls; }

static void print_types(cudaGraph_t graph) {
  cudaGraphNode_t nodes[8];
  size_t count = 8, edges;
  cudaGraphGetNodes(graph, nodes, &count);
  cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges);
  printf("%zu edges between nodes of types", edges);
  for (size_t i = 0; i < count; i++) {
    cudaGraphNodeType type;
    cudaGraphNodeGetType(nodes[i], &type);
    printf(" %d", type);
  }
  printf("\n");
}

static void captured() {
  cudaStream_t stream = new_stream();
  char *device = device_bytes(4), *pinned = pinned_bytes(4);
  int calls = 0;
  auto capture = [&](int value, int launches) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(device, value, 4, stream);
    while (launches--) take<<<1, 1, 0, stream>>>(value);
    cudaMemcpyAsync(pinned, device, 4, down, stream);
    cudaLaunchHostFunc(stream, count, &calls);
    cudaStreamEndCapture(stream, &graph);
    return graph;
  };
  *pinned = 0;
  cudaGraph_t graph = capture(1, 1);
  cudaGraphExec_t exec;
  cudaGraphExecUpdateResultInfo update;
  print_types(graph);
  SHOW(*pinned + calls);
  CALL(cudaGraphInstantiate(&exec, graph));
  CALL(cudaGraphDestroy(graph));
  CALL(cudaGraphLaunch(exec, stream));
  CALL(cudaStreamSynchronize(stream));
  SHOW(*pinned * 10 + calls);
  CALL(cudaGraphExecUpdate(exec, capture(2, 1), &update));
  CALL(cudaGraphLaunch(exec, nullptr));
  CALL(cudaDeviceSynchronize());
  SHOW(*pinned * 10 + calls);
  CALL(cudaGraphExecUpdate(exec, capture(3, 2), &update));
  SHOW(update.result);
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CALL(cudaGraphLaunch(exec, stream));
  CALL(cudaStreamEndCapture(stream, &graph));
  CALL(cudaGraphExecDestroy(exec));
  CALL(cudaGraphLaunch(nullptr, stream));
  CALL(cudaGraphInstantiate(&exec, nullptr));
  CALL(cudaGraphDestroy(nullptr));
  CALL(cudaGraphExecDestroy(nullptr));
}

static void built_by_hand() {
  char *device = device_bytes(4), *pinned = pinned_bytes(4);
  cudaGraph_t graph, outer;
  cudaGraphNode_t copy, fill, kernel, child, refused;
  cudaGraphExec_t exec;
  int value = 7;
  void *arguments[] = {&value};
  cudaKernelNodeParams call{(void *)take, 1, 1, 0, arguments}, read;
  cudaMemsetParams bytes{device, 0, 5, 1, 4, 1};
  CALL(cudaGraphCreate(&graph, 0));
  CALL(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, pinned, device, 4, down));
  CALL(cudaGraphAddMemcpyNode1D(&refused, graph, nullptr, 0, pinned, device, 8, down));
  CALL(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &bytes));
  CALL(cudaGraphCreate(&outer, 0));
  cudaMemsetParams too_many{device, 0, 5, 1, 8, 1};
  CALL(cudaGraphAddMemsetNode(&refused, outer, nullptr, 0, &too_many));
  CALL(cudaGraphAddDependencies(graph, &fill, &copy, nullptr, 1));
  CALL(cudaGraphAddDependencies(graph, &fill, &copy, nullptr, 1));
  CALL(cudaGraphAddKernelNode(&kernel, graph, &copy, 1, &call));
  value = 8;
  CALL(cudaGraphKernelNodeGetParams(kernel, &read));
  SHOW(*(int *)read.kernelParams[0]);
  SHOW(read.func == (void *)take);
  CALL(cudaGraphKernelNodeGetParams(copy, &read));
  call.blockDim = 2000;
  CALL(cudaGraphAddKernelNode(&refused, graph, nullptr, 0, &call));
  call.blockDim = 32;
  print_types(graph);
  CALL(cudaGraphInstantiate(&exec, graph));
  CALL(cudaGraphExecKernelNodeSetParams(exec, kernel, &call));
  bytes.value = 6;
  CALL(cudaGraphExecMemsetNodeSetParams(exec, fill, &bytes));
  CALL(cudaGraphLaunch(exec, nullptr));
  CALL(cudaDeviceSynchronize());
  SHOW(*pinned);
  CALL(cudaGraphCreate(&outer, 0));
  CALL(cudaGraphAddEmptyNode(&refused, outer, &copy, 1));
  CALL(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
  CALL(cudaGraphInstantiate(&exec, outer));
  CALL(cudaGraphLaunch(exec, nullptr));
  CALL(cudaDeviceSynchronize());
  SHOW(*pinned);
  CALL(cudaGraphAddDependencies(graph, &kernel, &fill, nullptr, 1));
  CALL(cudaGraphInstantiate(&exec, graph));
  CALL(cudaGraphChildGraphNodeGetGraph(child, &graph));
  CALL(cudaGraphDestroy(graph));
}

static void with_allocations() {
  cudaStream_t stream = new_stream();
  char *scratch, *kept, host = 0;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CALL(cudaMallocAsync(&kept, 400, stream));
  CALL(cudaMallocAsync(&scratch, 400, stream));
  CALL(cudaMemsetAsync(kept, 9, 400, stream));
  CALL(cudaFreeAsync(scratch, stream));
  CALL(cudaStreamEndCapture(stream, &graph));
  print_types(graph);
  CALL(cudaGraphInstantiate(&exec, graph));
  CALL(cudaGraphLaunch(exec, stream));
  CALL(cudaMemcpy(&host, kept, 1, down));
  SHOW(host);
  CALL(cudaGraphLaunch(exec, stream));
  CALL(cudaFree(kept));
  CALL(cudaFree(kept));
  CALL(cudaGraphLaunch(exec, stream));
  CALL(cudaGraphExecDestroy(exec));
  CALL(cudaGraphDestroy(graph));
  CALL(cudaFreeAsync(kept, stream));
}

int main() { return run({GROUP(captured), GROUP(built_by_hand), GROUP(with_allocations)}); }
