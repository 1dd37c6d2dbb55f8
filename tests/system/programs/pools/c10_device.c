// Stands in for the part of PyTorch's libc10_cuda that calls the runtime.
#include <cuda_runtime_api.h>

static cudaStream_t stream;

int set_device(int device) { return cudaSetDevice(device); }

int synchronize(void) { return cudaDeviceSynchronize(); }

int begin_capture(void) {
  cudaStreamCreate(&stream);
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
}

int end_capture(void) {
  cudaGraph_t graph;
  return cudaStreamEndCapture(stream, &graph);
}

static void do_nothing(void *data) { (void)data; }

int queue_host_function(void) { return cudaLaunchHostFunc(NULL, do_nothing, NULL); }

static void (*operator_function)(void);

void register_operator(void (*function)(void)) { operator_function = function; }

void call_operator(void) { operator_function(); }
