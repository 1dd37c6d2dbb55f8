// A file is read straight into device memory.
// expect: host-access
// mentions: 256
#include <cstdio>

int main() {
  float *d_samples;
  cudaMalloc(&d_samples, 64 * sizeof(float));
  FILE *file = fopen("/dev/zero", "rb");
  size_t count = fread(d_samples, sizeof(float), 64, file); // <- here
  printf("%zu\n", count);
}
