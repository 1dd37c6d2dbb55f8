// A buffer is freed by hand and then freed again by the destructor of the object that owns it.
// expect: bad-free
// mentions: cudaFree, already
#include <cstdio>

struct Canvas {
  unsigned *rgba = nullptr;
  explicit Canvas(int n) { cudaMalloc(&rgba, n * sizeof(unsigned)); }
  Canvas(const Canvas &) = delete;
  ~Canvas() {
    cudaFree(rgba); // <- here
  }
};

__global__ void paint(unsigned *rgba, unsigned colour) { rgba[blockIdx.x * blockDim.x + threadIdx.x] = colour; }

int main() {
  Canvas canvas(32 * 32);
  paint<<<32, 32>>>(canvas.rgba, 0xff336699u);
  unsigned first = 0;
  cudaMemcpy(&first, canvas.rgba, sizeof first, cudaMemcpyDeviceToHost);
  printf("pixel %08x\n", first);
  cudaFree(canvas.rgba);
  return 0;
}
