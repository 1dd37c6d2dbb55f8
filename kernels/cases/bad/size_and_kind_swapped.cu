// A wrapper takes plain integers, and its caller swaps the size and the kind.
// expect: copy-direction or api-error
// mentions: cudaMemcpy, kind, 400
#include <cstdio>

void transfer(void *to, const void *from, int kind, int bytes) {
  printf("%s\n", cudaGetErrorString(cudaMemcpy(to, from, bytes, (cudaMemcpyKind)kind))); // <- here
}

int main() {
  float values[100] = {}, *d_values;
  cudaMalloc(&d_values, sizeof values);
  transfer(d_values, values, sizeof values, cudaMemcpyHostToDevice);
}
