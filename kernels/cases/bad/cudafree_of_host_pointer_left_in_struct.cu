// The device mirror of a struct starts as a plain copy, and an optional member that was never replaced is cudaFree'd.
// expect: bad-free
// mentions: cudaFree, host
#include <cstdio>

struct Recipe {
  int steps;
  float *minutes;
  float *garnish_grams;
};

__global__ void halve_times(float *minutes, int n) {
  if (threadIdx.x < n) minutes[threadIdx.x] *= 0.5f;
}

int main(int argc, char **) {
  const bool with_garnish = argc > 1;
  Recipe recipe{6, new float[6]{4, 8, 2, 6, 10, 2}, new float[6]()};
  Recipe mirror = recipe;
  cudaMalloc(&mirror.minutes, 6 * sizeof(float));
  cudaMemcpy(mirror.minutes, recipe.minutes, 6 * sizeof(float), cudaMemcpyHostToDevice);
  if (with_garnish) cudaMalloc(&mirror.garnish_grams, 6 * sizeof(float));
  halve_times<<<1, 32>>>(mirror.minutes, mirror.steps);
  cudaMemcpy(recipe.minutes, mirror.minutes, 6 * sizeof(float), cudaMemcpyDeviceToHost);
  printf("step 0 takes %.0f minutes\n", recipe.minutes[0]);
  cudaFree(mirror.minutes);
  cudaFree(mirror.garnish_grams); // <- here
  delete[] recipe.minutes;
  delete[] recipe.garnish_grams;
  return 0;
}
