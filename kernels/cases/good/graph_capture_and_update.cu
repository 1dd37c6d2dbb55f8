// A graph allocates and frees its own scratch, and another is updated to a new buffer after its old one is freed.
// expect: clean
#include <cstddef>

__global__ void set_all(int *v, int value) { v[threadIdx.x] = value; }
__global__ void accumulate(int *total, const int *v) { atomicAdd(total, v[threadIdx.x]); }

static cudaGraph_t record(cudaStream_t s, int *total, int *buffer) {
  cudaGraph_t graph = nullptr;
  int *v = buffer;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  if (!buffer) cudaMallocAsync(&v, 32 * sizeof(int), s);
  set_all<<<1, 32, 0, s>>>(v, 1);
  accumulate<<<1, 32, 0, s>>>(total, v);
  if (!buffer) cudaFreeAsync(v, s);
  cudaStreamEndCapture(s, &graph);
  return graph;
}

int main() {
  cudaStream_t s;
  cudaStreamCreate(&s);
  int *d_total, *d_old, *d_new, total = -1;
  cudaMalloc(&d_total, sizeof(int));
  cudaMalloc(&d_old, 32 * sizeof(int));
  cudaMalloc(&d_new, 32 * sizeof(int));
  cudaMemset(d_total, 0, sizeof(int));
  cudaGraph_t own = record(s, d_total, nullptr), first = record(s, d_total, d_old);
  cudaGraphExec_t own_exec, exec;
  if (cudaGraphInstantiate(&own_exec, own, 0) || cudaGraphInstantiate(&exec, first, 0)) return 1;
  cudaGraphLaunch(own_exec, s);
  cudaGraphLaunch(own_exec, s);
  cudaGraphLaunch(exec, s);
  cudaStreamSynchronize(s);
  cudaFree(d_old);
  cudaGraph_t second = record(s, d_total, d_new);
  cudaGraphExecUpdateResultInfo info;
  if (cudaGraphExecUpdate(exec, second, &info)) return 1;
  cudaGraphLaunch(exec, s);
  cudaStreamSynchronize(s);
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  cudaGraphExecDestroy(own_exec);
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(own);
  cudaGraphDestroy(first);
  cudaGraphDestroy(second);
  cudaFree(d_total);
  cudaFree(d_new);
  cudaStreamDestroy(s);
  return total == 4 * 32 && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
