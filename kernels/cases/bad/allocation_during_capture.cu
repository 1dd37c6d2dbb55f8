// A step allocates its scratch buffer on first use, which happens inside a capture.
// expect: api-error
// mentions: cudaMalloc, capture
#include <cstdio>

int main() {
  cudaStream_t stream;
  cudaGraph_t graph;
  float *scratch;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMalloc(&scratch, 4096); // <- here
  printf("%s\n", cudaGetErrorString(cudaStreamEndCapture(stream, &graph)));
}
