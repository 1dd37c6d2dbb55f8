// To update the time, the whole host struct is uploaded again, which undoes the patched pointer.
// expect: shallow-copy
// mentions: heat, temperature
#include <cstdio>

struct Grid {
  int cells;
};
struct Plate : Grid {
  float time;
  float *temperature;
};

__global__ void heat(Plate *plate) {
  if (threadIdx.x < plate->cells) plate->temperature[threadIdx.x] = plate->time;
}

int main() {
  Plate plate{{100}, 0, new float[100]}, *d_plate;
  float *d_temperature;
  cudaMalloc(&d_plate, sizeof plate);
  cudaMalloc(&d_temperature, 100 * sizeof(float));
  cudaMemcpy(d_plate, &plate, sizeof plate, cudaMemcpyHostToDevice);
  cudaMemcpy(&d_plate->temperature, &d_temperature, sizeof(float *), cudaMemcpyHostToDevice);
  for (int step = 0; step < 5; step++) {
    heat<<<1, 128>>>(d_plate);
    plate.time += 1;
    cudaMemcpy(d_plate, &plate, sizeof plate, cudaMemcpyHostToDevice); // <- here
  }
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
