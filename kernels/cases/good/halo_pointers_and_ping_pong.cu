// Two grids are cut from one allocation, addressed from inside their halos, staged in shared memory and swapped.
// expect: clean
#include <utility>

const int size = 64, stride = size + 2, cells = stride * stride;

__global__ void start(double *first, double *second) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < cells) first[i] = second[i] = 3;
}

__global__ void jacobi(const double *u, double *next, int *changed) {
  __shared__ double tile[18][18];
  int x0 = blockIdx.x * 16, y0 = blockIdx.y * 16;
  for (int k = threadIdx.y * 16 + threadIdx.x; k < 18 * 18; k += 256) tile[k / 18][k % 18] = u[(y0 + k / 18 - 1) * stride + x0 + k % 18 - 1];
  __syncthreads();
  int x = threadIdx.x + 1, y = threadIdx.y + 1;
  double mean = 0.25 * (tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x]);
  next[(y0 + y - 1) * stride + x0 + x - 1] = mean;
  if (mean != tile[y][x]) *changed = 1;
}

// Both parameters are the same grid, and each is written on another side.
__global__ void set_walls(double *left, double *right) {
  int row = threadIdx.x;
  left[row * stride - 1] = 3;
  right[row * stride + size] = 3;
}

int main() {
  double *arena, corner = 0;
  int *d_changed, changed = 1;
  cudaMalloc(&arena, 2 * cells * sizeof(double));
  cudaMalloc(&d_changed, sizeof changed);
  cudaMemset(d_changed, 0, sizeof changed);
  start<<<(cells + 255) / 256, 256>>>(arena, arena + cells);
  double *u = arena + stride + 1, *next = u + cells;
  for (int step = 0; step < 50; step++) {
    jacobi<<<dim3(4, 4), dim3(16, 16)>>>(u, next, d_changed);
    set_walls<<<1, size>>>(next, next);
    std::swap(u, next);
  }
  cudaMemcpy(&corner, u, sizeof corner, cudaMemcpyDeviceToHost);
  cudaMemcpy(&changed, d_changed, sizeof changed, cudaMemcpyDeviceToHost);
  return cudaFree(arena) != cudaSuccess || corner != 3 || changed;
}
