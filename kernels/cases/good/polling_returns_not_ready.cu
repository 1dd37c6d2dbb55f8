// The host polls a stream and an event that report not-ready, and probes a plain host pointer with cudaPointerGetAttributes.
// expect: clean
#include <cstdio>

__global__ void slow_sum(unsigned *out, int steps) {
  unsigned acc = 0;
  for (int k = 0; k < steps; ++k) {
    acc += k;
    __nanosleep(10000);
  }
  *out = acc;
}

int main() {
  const int steps = 2000;
  unsigned *d_out, out = 0;
  cudaStream_t s;
  cudaEvent_t done;
  if (cudaMalloc(&d_out, sizeof out)) return 1;
  cudaStreamCreate(&s);
  cudaEventCreate(&done);
  slow_sum<<<1, 1, 0, s>>>(d_out, steps);
  cudaEventRecord(done, s);
  int waits = 0;
  for (int k = 0; k < 100; ++k) {
    waits += cudaStreamQuery(s) == cudaErrorNotReady;
    waits += cudaEventQuery(done) == cudaErrorNotReady;
  }
  bool ok = cudaEventSynchronize(done) == cudaSuccess;
  cudaPointerAttributes attr;
  ok &= cudaPointerGetAttributes(&attr, &out) == cudaSuccess && attr.type == cudaMemoryTypeUnregistered;
  cudaMemcpy(&out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  printf("not ready %d times\n", waits);
  cudaEventDestroy(done);
  cudaStreamDestroy(s);
  cudaFree(d_out);
  return ok && out == steps * (steps - 1) / 2 ? 0 : 1;
}
