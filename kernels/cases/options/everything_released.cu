// Memory is released by free, in stream order and by the destructor of a global.
// expect: clean
// options: --checks=+leak,+suspect-pointer
__global__ void clear(float *out) { out[threadIdx.x] = 0; }

struct Workspace {
  float *data;
  Workspace() { cudaMalloc(&data, 4096); }
  ~Workspace() { cudaFree(data); }
} workspace;

int main() {
  float *pooled, *pinned;
  cudaMallocAsync(&pooled, 4096, 0);
  cudaMallocHost(&pinned, 4096);
  for (float *buffer : {workspace.data, pooled, pinned}) clear<<<1, 32>>>(buffer);
  cudaFreeAsync(pooled, 0);
  cudaError_t status = cudaDeviceSynchronize();
  cudaFreeHost(pinned);
  return status != cudaSuccess;
}
