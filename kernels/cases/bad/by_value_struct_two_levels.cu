// A struct passed by value points to device cells, whose members still point to host arrays.
// expect: shallow-copy
// mentions: potential, charge
#include <cstdio>
#include <vector>

struct Cell {
  float *x, *charge;
  int points;
};
struct Mesh {
  int cell_count;
  Cell *cells;
};

__global__ void potential(Mesh mesh, float *out) {
  const Cell &c = mesh.cells[blockIdx.x];
  if (threadIdx.x < c.points) atomicAdd(out, c.x[threadIdx.x] * c.charge[threadIdx.x]);
}

int main() {
  std::vector<float> x(64, 1), charge(64, 2);
  std::vector<Cell> cells(4);
  for (Cell &c : cells) {
    c = {nullptr, charge.data(), 64};
    cudaMalloc(&c.x, 64 * sizeof(float));
    cudaMemcpy(c.x, x.data(), 64 * sizeof(float), cudaMemcpyHostToDevice);
  }
  Mesh mesh = {4, nullptr};
  float *out, total = 0;
  cudaMalloc(&mesh.cells, 4 * sizeof(Cell));
  cudaMemcpy(mesh.cells, cells.data(), 4 * sizeof(Cell), cudaMemcpyHostToDevice);
  cudaMalloc(&out, sizeof total);
  cudaMemset(out, 0, sizeof total);
  potential<<<4, 64>>>(mesh, out); // <- here
  printf("%s\n", cudaGetErrorString(cudaMemcpy(&total, out, sizeof total, cudaMemcpyDeviceToHost)));
}
