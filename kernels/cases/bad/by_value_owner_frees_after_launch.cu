// An owning object is passed to a kernel by value, so the copy's destructor frees the buffer before the next launch.
// expect: freed-pointer
// mentions: double_cells, cells
#include <cstdio>

struct Board {
  int *cells = nullptr;
  int size;
  explicit Board(int n) : size(n) { cudaMalloc(&cells, n * sizeof(int)); }
  ~Board() { cudaFree(cells); }
};

__global__ void number_cells(Board b) {
  if (threadIdx.x < b.size) b.cells[threadIdx.x] = threadIdx.x;
}
__global__ void double_cells(Board b) {
  if (threadIdx.x < b.size) b.cells[threadIdx.x] *= 2;
}

int main() {
  Board board(81);
  number_cells<<<1, 96>>>(board);
  double_cells<<<1, 96>>>(board); // <- here
  int last = -1;
  cudaError_t e = cudaMemcpy(&last, board.cells + 80, sizeof last, cudaMemcpyDeviceToHost);
  printf("last cell %d (%s)\n", last, cudaGetErrorString(e));
  return 0;
}
