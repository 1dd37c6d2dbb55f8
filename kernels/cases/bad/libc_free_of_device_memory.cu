// Device memory is handed to free.
// expect: bad-free
// mentions: cudaFree
#include <cstdlib>

int main() {
  float *d_a, *d_b;
  cudaMalloc(&d_a, 4000);
  cudaMalloc(&d_b, 4000);
  free(d_b); // <- here
  free(d_a);
}
