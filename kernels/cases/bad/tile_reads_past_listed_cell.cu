// Whole tiles of 64 are loaded from cells of 50 points, chosen through an uploaded list of cell numbers.
// expect: overflow
// mentions: gather, 200
#include <cstdio>

struct Cell {
  float *charge;
  int points;
};

__global__ void gather(const Cell *cells, const int *near, int near_count, float *out) {
  __shared__ float tile[64];
  float sum = 0;
  for (int j = 0; j < near_count; j++) {
    const Cell &cell = cells[near[j]];
    for (int k = 0; k < (cell.points + 63) / 64; k++) {
      tile[threadIdx.x] = cell.charge[k * 64 + threadIdx.x];
      __syncthreads();
      for (int m = 0; m < 64; m++) sum += tile[m];
      __syncthreads();
    }
  }
  out[threadIdx.x] = sum;
}

int main() {
  Cell cells[3], *on_device;
  for (Cell &cell : cells) {
    cell.points = 50;
    cudaMalloc(&cell.charge, cell.points * sizeof(float));
    cudaMemset(cell.charge, 0, cell.points * sizeof(float));
  }
  int near[] = {2, 0}, *near_on_device;
  float *out;
  cudaMalloc(&on_device, sizeof cells);
  cudaMalloc(&near_on_device, sizeof near);
  cudaMalloc(&out, 64 * sizeof(float));
  cudaMemcpy(on_device, cells, sizeof cells, cudaMemcpyHostToDevice);
  cudaMemcpy(near_on_device, near, sizeof near, cudaMemcpyHostToDevice);
  gather<<<1, 64>>>(on_device, near_on_device, 2, out); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
