// `graph_faults SCENE`: one node of a graph crashes, or none does.
#include <cstdio>
#include <string>

const long FAR = 1L << 40;

// As frameworks pass tensors: no parameter has a pointer's type.
struct Operands {
  long index;
  int *sum, *weights;
};

__global__ void add(int *sum, int amount) { atomicAdd(sum, amount); }
__global__ void weigh(Operands given) {
  if (*given.sum) atomicAdd(given.sum, given.weights[given.index] == 12345);
}
__global__ void ignore(Operands given) { atomicAdd(given.sum, given.weights != nullptr); }
__global__ void jump(int *sum, long far) { sum[(sum[0] != 0) * far + 1] = 1; }

static cudaStream_t stream, side;
static int *sum;

template <class Work> static cudaGraph_t capture(Work work) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t exec = nullptr;
  cudaGraphInstantiate(&exec, graph, 0);
  return exec;
}

static void follow(cudaStream_t later, cudaStream_t earlier) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
}

static cudaGraph_t branches(int amount, long far) {
  return capture([&] {
    add<<<1, 1, 0, stream>>>(sum, amount);
    follow(side, stream);
    jump<<<1, 1, 0, stream>>>(sum + 8, 0);
    add<<<1, 1, 0, side>>>(sum, amount);
    jump<<<1, 1, 0, side>>>(sum, far); // far
    follow(stream, side);
    cudaMemsetAsync(sum + 2, 0, 4, stream);
    jump<<<1, 1, 0, stream>>>(sum, 0);
  });
}

static void replay(cudaGraphExec_t exec, size_t bytes_allocated_meanwhile = 0) {
  void *buffer;
  cudaGraphLaunch(exec, stream); // replayed
  if (bytes_allocated_meanwhile) cudaMalloc(&buffer, bytes_allocated_meanwhile);
  cudaStreamSynchronize(stream);
}

// With `reuses`, a small buffer gets their address before the crash is noticed.
static void weights_are_freed(int nodes_before, bool reuses = false) {
  int *weights;
  cudaMalloc(&weights, 64 << 20);
  cudaGraphExec_t exec = instantiate(capture([&] {
    for (int i = 0; i < nodes_before; i++) add<<<1, 1, 0, stream>>>(sum, 1);
    weigh<<<1, 1, 0, stream>>>({8 << 20, sum, weights}); // weigh
    add<<<1, 1, 0, stream>>>(sum, 1);
  }));
  replay(exec);
  cudaFree(weights); // freed
  replay(exec, reuses ? 2 << 20 : 0);
}

// The freed address is never used. It is old by the capture, or else a replay has survived it.
static void freed_but_innocent(bool is_old) {
  int *unused;
  cudaMalloc(&unused, 64 << 20);
  if (is_old) cudaFree(unused);
  cudaGraphExec_t exec = instantiate(capture([&] {
    jump<<<1, 1, 0, stream>>>(sum, FAR);
    ignore<<<1, 1, 0, stream>>>({0, sum, unused});
  }));
  if (is_old)
    add<<<1, 1, 0, stream>>>(sum, 1), cudaStreamSynchronize(stream); // `jump` crashes from now on
  else
    cudaFree(unused);
  replay(exec);
  replay(exec);
}

static void print_shape(cudaGraph_t graph) {
  size_t nodes = 0, roots = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphGetRootNodes(graph, nullptr, &roots);
  printf("%zu nodes, %zu root\n", nodes, roots);
}

static void change_in_every_way(long far) {
  cudaGraph_t graph = branches(1, 0);
  cudaGraphExec_t exec = instantiate(graph);
  print_shape(graph);
  replay(exec);
  cudaGraphExecUpdateResultInfo outcome;
  printf("update %d\n", cudaGraphExecUpdate(exec, branches(10, far), &outcome));
  replay(exec);
  cudaGraphNode_t root;
  cudaKernelNodeParams parameters;
  size_t one = 1;
  int amount = 100;
  void *arguments[] = {&sum, &amount};
  if (far || cudaGraphGetRootNodes(graph, &root, &one)) return;
  cudaGraphKernelNodeGetParams(root, &parameters);
  parameters.kernelParams = arguments;
  printf("set %d\n", cudaGraphExecKernelNodeSetParams(exec, root, &parameters));
  replay(exec);
  printf("disable %d\n", cudaGraphNodeSetEnabled(exec, root, 0));
  replay(exec);
  cudaGraph_t allocating = capture([&] {
    int *scratch;
    cudaMallocAsync(&scratch, 64, stream);
    add<<<1, 1, 0, stream>>>(sum, 1000);
    cudaFreeAsync(scratch, stream);
  });
  printf("other shape %d\n",
         cudaGraphExecUpdate(exec, capture([] { add<<<1, 1, 0, stream>>>(sum, 1); }), &outcome));
  replay(instantiate(allocating));
  print_shape(allocating);
  cudaMemcpy(&amount, sum, 4, cudaMemcpyDeviceToHost);
  printf("sum %d\n", amount);
}

int main(int, char **argv) {
  std::string scene = argv[1];
  cudaStreamCreate(&stream), cudaStreamCreate(&side);
  cudaMalloc(&sum, 64);
  cudaMemset(sum, 0, 64);
  if (scene == "freed") weights_are_freed(2);
  if (scene == "freed_and_reused") weights_are_freed(2, true);
  if (scene == "freed_in_many") weights_are_freed(1000);
  if (scene == "cloned") {
    cudaGraph_t clone;
    cudaGraphClone(&clone, branches(1, FAR));
    replay(instantiate(clone));
  }
  if (scene == "old") freed_but_innocent(true);
  if (scene == "survived") freed_but_innocent(false);
  if (scene == "branches") replay(instantiate(branches(1, FAR)));
  if (scene == "updated") change_in_every_way(FAR);
  if (scene == "correct") change_in_every_way(0);
  printf("status %d\n", cudaDeviceSynchronize());
}
