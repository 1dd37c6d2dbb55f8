// Each step allocates a scratch buffer and never frees it.
// expect: leak
// mentions: 40960, 10
// options: --checks=+leak
void step() {
  float *scratch;
  cudaMalloc(&scratch, 4096); // <- here
  cudaMemset(scratch, 0, 4096);
}

int main() {
  for (int i = 0; i < 10; i++) step();
}
