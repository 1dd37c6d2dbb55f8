// A stream is destroyed by hand while an object that synchronises on it in its destructor is still in scope.
// expect: bad-handle
// mentions: stream, destroyed
#include <cstdio>

struct Scratch {
  int *slots = nullptr;
  cudaStream_t stream;
  Scratch(int n, cudaStream_t s) : stream(s) { cudaMalloc(&slots, n * sizeof(int)); }
  ~Scratch() {
    cudaStreamSynchronize(stream); // <- here
    cudaFree(slots);
  }
};

__global__ void deal_cards(int *slots) { slots[threadIdx.x] = (threadIdx.x * 17) % 52; }

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  Scratch deck(52, stream);
  deal_cards<<<1, 52, 0, stream>>>(deck.slots);
  int second = -1;
  cudaMemcpyAsync(&second, deck.slots + 1, sizeof second, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  printf("second card %d\n", second);
  fflush(stdout);
  cudaStreamDestroy(stream);
  return 0;
}
