// The structs carry host pointers, but the only load through one is dead code that the compiler drops.
// expect: clean
// unless: -G
#include <cstdio>
#include <vector>

struct Alloy {
  float stiffness;
};
struct Contact {
  int other;
  float weight;
};
struct Grain {
  float position[3];
  Alloy *alloy;
  int contact_count;
  Contact *contacts;
  float density;
};

__global__ void relax(Grain *grains) {
  Grain &g = grains[blockIdx.x];
  float unused = g.contacts[0].weight * 5;
  (void)unused;
  g.density += 1;
}

int main() {
  const int n = 2000;
  std::vector<Grain> grains(n);
  Alloy *steel = new Alloy{2.5f};
  for (Grain &g : grains) g = {{0, 0, 0}, steel, 8, new Contact[8](), 1.0f};
  Grain *on_device;
  cudaMalloc(&on_device, n * sizeof(Grain));
  cudaMemcpy(on_device, grains.data(), n * sizeof(Grain), cudaMemcpyHostToDevice);
  relax<<<n, 1>>>(on_device);
  cudaMemcpy(grains.data(), on_device, n * sizeof(Grain), cudaMemcpyDeviceToHost);
  printf("%s\n", cudaGetErrorString(cudaGetLastError()));
  cudaFree(on_device);
  return grains[n - 1].density == 2.0f ? 0 : 1;
}
