#include "conformance.cuh"

#include <thread>

__global__ void nothing() {}

static void count(void *calls) { ++*(int *)calls; }

static void streams_and_events() {
  cudaStream_t stream;
  cudaEvent_t start = new_event(), end = new_event(), untimed = new_event(cudaEventDisableTiming);
  int least, greatest, calls = 0;
  float milliseconds;
  CALL(cudaStreamCreateWithFlags(&stream, 8));
  CALL(cudaStreamCreate(nullptr));
  CALL(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  SHOW(least - greatest);
  CALL(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  CALL(cudaStreamGetPriority(stream, &greatest));
  SHOW(greatest);
  CALL(cudaEventQuery(start));
  CALL(cudaEventSynchronize(start));
  CALL(cudaStreamWaitEvent(stream, start));
  CALL(cudaEventElapsedTime(&milliseconds, start, end));
  for (cudaEvent_t event : {start, end, untimed}) CALL(cudaEventRecord(event, stream));
  CALL(cudaLaunchHostFunc(stream, count, &calls));
  CALL(cudaStreamSynchronize(stream));
  SHOW(calls);
  CALL(cudaStreamQuery(stream));
  CALL(cudaEventElapsedTime(&milliseconds, start, end));
  CALL(cudaEventElapsedTime(&milliseconds, start, untimed));
  CALL(cudaEventElapsedTime(nullptr, start, end));
  CALL(cudaEventElapsedTime(&milliseconds, start, nullptr));
  CALL(cudaEventCreateWithFlags(&untimed, cudaEventInterprocess));
  CALL(cudaEventRecord(nullptr));
  CALL(cudaEventSynchronize(nullptr));
  CALL(cudaEventDestroy(nullptr));
  CALL(cudaStreamWaitEvent(stream, nullptr));
  CALL(cudaEventDestroy(start));
  CALL(cudaStreamSynchronize(cudaStreamPerThread));
  CALL(cudaStreamDestroy(stream));
  CALL(cudaStreamDestroy(nullptr));
  CALL(cudaStreamDestroy(cudaStreamPerThread));
  CALL(cudaEventElapsedTime(&milliseconds, end, new_event()));
  CALL(cudaLaunchHostFunc(nullptr, nullptr, nullptr));
}

// Shows the call's result, and whether the capture survived it.
#define CAPTURING(mode, ...)                                                                                                                                             \
  do {                                                                                                                                                                   \
    cudaGraph_t graph;                                                                                                                                                   \
    cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode);                                                                                                         \
    nothing<<<1, 1, 0, stream>>>();                                                                                                                                      \
    cudaError_t result = (__VA_ARGS__);                                                                                                                                  \
    printf("%s: %s -> %d, ", #mode, #__VA_ARGS__, result);                                                                                                               \
    print_result("end", cudaStreamEndCapture(stream, &graph));                                                                                                           \
  } while (0)

static cudaError_t allocate_in_another_thread() {
  void *bytes;
  cudaError_t result;
  std::thread([&] { result = cudaMalloc(&bytes, 4); }).join();
  return result;
}

static cudaError_t launch_in(cudaStream_t stream, int blocks = 1) {
  nothing<<<blocks, 1, 0, stream>>>();
  return cudaGetLastError();
}

static cudaError_t fork_to(cudaStream_t from, cudaStream_t to, cudaEvent_t event) {
  cudaEventRecord(event, from);
  cudaStreamWaitEvent(to, event);
  return launch_in(to);
}

static void calls_during_capture() {
  cudaStream_t stream = new_stream(), other = new_stream(cudaStreamNonBlocking);
  cudaEvent_t event = new_event(), earlier = new_event();
  char *device = device_bytes(4), *pinned = pinned_bytes(4), *spare = device_bytes(4), *made;
  static char host[4096];
  cudaStreamCaptureStatus status;
  cudaPointerAttributes pointer;
  cudaGraph_t ended;
  size_t size;
  launch_in(stream);
  cudaEventRecord(earlier, other);
  CALL(cudaDeviceSynchronize());
  CAPTURING(Global, cudaMalloc(&made, 4));
  CAPTURING(Relaxed, cudaMalloc(&made, 4));
  CAPTURING(Global, allocate_in_another_thread());
  CAPTURING(ThreadLocal, allocate_in_another_thread());
  CAPTURING(Global, cudaFree(spare));
  CAPTURING(Global, cudaFree(nullptr));
  CAPTURING(Global, cudaMallocHost(&made, 4));
  CAPTURING(Global, cudaHostRegister(host, 64, 0));
  CAPTURING(Global, cudaMallocAsync(&made, 4, other));
  CAPTURING(Global, cudaFreeAsync(device, stream));
  CAPTURING(Global, cudaMemGetInfo(&size, &size));
  CAPTURING(Global, cudaPointerGetAttributes(&pointer, device));
  CAPTURING(Global, cudaMemcpy(device, pinned, 4, up));
  CAPTURING(Global, cudaMemset(device, 0, 4));
  CAPTURING(Global, cudaMemcpyAsync(device, host + 100, 4, up, stream));
  CAPTURING(Global, cudaMemcpyAsync(device, pinned, 8, up, stream));
  CAPTURING(Global, cudaMemsetAsync(device, 0, 8, stream));
  CAPTURING(Global, launch_in(stream, 0));
  CAPTURING(Global, launch_in(nullptr));
  CAPTURING(Global, launch_in(other));
  CAPTURING(Global, cudaStreamIsCapturing(nullptr, &status));
  CAPTURING(Relaxed, cudaDeviceSynchronize());
  CAPTURING(Relaxed, cudaStreamSynchronize(stream));
  CAPTURING(Relaxed, cudaStreamQuery(stream));
  CAPTURING(Global, cudaStreamSynchronize(other));
  CAPTURING(Relaxed, cudaStreamSynchronize(other));
  CAPTURING(Global, cudaEventQuery(earlier));
  CAPTURING(Global, cudaEventSynchronize(earlier));
  CAPTURING(Global, cudaStreamWaitEvent(stream, earlier));
  CAPTURING(Global, (cudaEventRecord(event, stream), cudaEventQuery(event)));
  CAPTURING(Global, (cudaStreamQuery(stream), launch_in(stream)));
  CAPTURING(Global, fork_to(stream, other, event));
  CAPTURING(Global, (fork_to(stream, other, event), fork_to(other, stream, event)));
  CAPTURING(Global, cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CALL(cudaEventSynchronize(event));
  CALL(cudaStreamWaitEvent(other, event));
  CALL(cudaStreamEndCapture(stream, &ended));
  CALL(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  cudaStream_t blocking = stream;
  stream = other;
  CAPTURING(Global, cudaMemcpy(device, pinned, 4, up));
  CAPTURING(Global, launch_in(nullptr));
  CAPTURING(Global, (fork_to(stream, blocking, event), cudaStreamEndCapture(blocking, &ended)));
}

int main() { return run({GROUP(streams_and_events), GROUP(calls_during_capture)}); }
