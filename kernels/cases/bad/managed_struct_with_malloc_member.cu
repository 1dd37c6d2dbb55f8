// The struct is in managed memory but the array it points to came from malloc.
// expect: shallow-copy
// mentions: restock, quantities
#include <cstdio>
#include <cstdlib>

struct Shelf {
  int slots;
  int *quantities;
};

__global__ void restock(Shelf *shelf, int delivery) {
  if (threadIdx.x < shelf->slots) shelf->quantities[threadIdx.x] += delivery;
}

int main() {
  Shelf *shelf = nullptr;
  if (cudaMallocManaged(&shelf, sizeof(Shelf)) != cudaSuccess) return 2;
  int *stock = (int *)calloc(40, sizeof(int));
  shelf->slots = 40;
  shelf->quantities = stock;
  restock<<<1, 64>>>(shelf, 12); // <- here
  cudaError_t e = cudaDeviceSynchronize();
  printf("slot 0 holds %d (%s)\n", stock[0], cudaGetErrorString(e));
  free(stock);
  cudaFree(shelf);
  return 0;
}
