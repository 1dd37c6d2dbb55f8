// Each round creates its streams, events and buffers anew, often at the old addresses, and some end with a reset.
// expect: clean
__global__ void iota(int *out, int first) { out[threadIdx.x] = first + threadIdx.x; }
__global__ void last_doubled(const int *in, int *out) { *out = 2 * in[31]; }

bool run_round(int round) {
  cudaStream_t producer, consumer;
  cudaEvent_t ready;
  int *values, *result;
  cudaStreamCreateWithFlags(&producer, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  cudaMallocManaged(&result, sizeof(int));
  cudaMallocAsync(&values, 32 * sizeof(int), producer);
  iota<<<1, 32, 0, producer>>>(values, round);
  cudaEventRecord(ready, producer);
  cudaStreamDestroy(producer);
  cudaStreamWaitEvent(consumer, ready);
  cudaEventDestroy(ready);
  last_doubled<<<1, 1, 0, consumer>>>(values, result);
  cudaFreeAsync(values, consumer);
  cudaStreamSynchronize(consumer);
  cudaStreamDestroy(consumer);
  bool correct = *result == 2 * (round + 31);
  cudaFree(result);
  return correct;
}

int main() {
  int failures = 0;
  for (int round = 0; round < 4; round++) {
    failures += !run_round(round);
    if (round % 2) cudaDeviceReset();
  }
  return failures;
}
