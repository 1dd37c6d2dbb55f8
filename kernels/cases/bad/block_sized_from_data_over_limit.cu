// The 2D block is sized from the data; each side is legal but 48 x 40 threads is over the per-block limit.
// expect: launch-config
// mentions: number_seats, 1920, 1024
#include <cstdio>

__global__ void number_seats(int *seat, int per_row) {
  int index = threadIdx.y * per_row + threadIdx.x;
  seat[index] = index + 1;
}

int main() {
  const int per_row = 48, rows = 40;
  int *d_seat, last = 0;
  cudaMalloc(&d_seat, per_row * rows * sizeof(int));
  cudaMemset(d_seat, 0, per_row * rows * sizeof(int));
  number_seats<<<1, dim3(per_row, rows)>>>(d_seat, per_row); // <- here
  printf("sync: %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  cudaMemcpy(&last, d_seat + per_row * rows - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("last seat is number %d\n", last);
  cudaFree(d_seat);
  return 0;
}
