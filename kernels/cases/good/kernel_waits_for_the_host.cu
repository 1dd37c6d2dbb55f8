// A kernel polls a pinned flag, for a bounded time, and the host completes the request after the launch.
// expect: clean
struct Request {
  int *target;
};

__global__ void serve(volatile int *ready, const Request *request) {
  for (int turn = 0; turn < 1000000 && !*ready; turn++) __nanosleep(1000);
  __threadfence_system();
  *request->target = 7;
}

int main() {
  int *ready, *on_device, result = 0;
  Request *request;
  cudaMallocHost(&ready, sizeof *ready);
  cudaMallocHost(&request, sizeof *request);
  cudaMalloc(&on_device, sizeof result);
  *ready = 0;
  request->target = nullptr;
  serve<<<1, 1>>>(ready, request);
  request->target = on_device;
  __atomic_store_n(ready, 1, __ATOMIC_RELEASE);
  cudaMemcpy(&result, on_device, sizeof result, cudaMemcpyDeviceToHost);
  return result != 7;
}
