// cudaMalloc is told to store its result in a member of a struct that itself lives on the device.
// expect: host-access
// mentions: cudaMalloc
#include <cstdio>

struct Cell {
  float *x, *y;
  int points;
};
struct Mesh {
  int cell_count;
  Cell *cells;
};

int main() {
  Mesh mesh = {4, nullptr};
  cudaMalloc(&mesh.cells, mesh.cell_count * sizeof(Cell));
  for (int i = 0; i < mesh.cell_count; i++) cudaMalloc(&mesh.cells[i].y, 100 * sizeof(float)); // <- here
  puts("allocated");
}
