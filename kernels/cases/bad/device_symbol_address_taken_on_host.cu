// A __device__ array is named directly as a kernel argument, which passes its host-side shadow address.
// expect: host-pointer
// mentions: count_letters, letter_counts
#include <cstdio>
#include <cstring>

__device__ unsigned letter_counts[26];

__global__ void count_letters(const char *text, int n, unsigned *counts) {
  int i = threadIdx.x;
  if (i < n && text[i] >= 'a' && text[i] <= 'z') atomicAdd(&counts[text[i] - 'a'], 1u);
}

int main() {
  const char *text = "seven geese crossed the frozen creek";
  int n = (int)strlen(text);
  char *d_text;
  cudaMalloc(&d_text, n);
  cudaMemcpy(d_text, text, n, cudaMemcpyHostToDevice);
  count_letters<<<1, 64>>>(d_text, n, letter_counts); // <- here
  unsigned counts[26] = {};
  cudaMemcpyFromSymbol(counts, letter_counts, sizeof counts);
  printf("e appears %u times\n", counts['e' - 'a']);
  cudaFree(d_text);
  return 0;
}
