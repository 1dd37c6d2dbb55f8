// cudaMemcpyDefault in every direction, a zero-byte copy, and a strided copy whose last row ends exactly at the buffer's end.
// expect: clean
#include <vector>

__global__ void bump(char *image, size_t pitch) {
  if (threadIdx.x < pitch) image[blockIdx.x * pitch + threadIdx.x] += 1;
}

int main() {
  const int width = 100, rows = 7, stride = 160, tight = stride * (rows - 1) + width;
  std::vector<char> a(width * rows, 4), b(width * rows), c(width * rows);
  char *d_pitched, *d_tight, *d_flat;
  size_t pitch;
  cudaMallocPitch(&d_pitched, &pitch, width, rows);
  cudaMalloc(&d_tight, tight);
  cudaMalloc(&d_flat, width * rows);
  cudaMemset(d_pitched, 0, pitch * rows);
  cudaMemcpy(b.data(), a.data(), a.size(), cudaMemcpyDefault);
  cudaMemcpy2D(d_pitched, pitch, b.data(), width, width, rows, cudaMemcpyDefault);
  bump<<<rows, 128>>>(d_pitched, pitch);
  cudaMemcpy2D(d_tight, stride, d_pitched, pitch, width, rows, cudaMemcpyDefault);
  cudaMemcpy2D(d_flat, width, d_tight, stride, width, rows, cudaMemcpyDeviceToDevice);
  cudaMemcpy(d_flat + width * rows, a.data(), 0, cudaMemcpyHostToDevice);
  cudaMemcpy(c.data(), d_flat, c.size(), cudaMemcpyDefault);
  bool ok = true;
  for (char v : c) ok &= v == 5;
  cudaFree(d_pitched);
  cudaFree(d_tight);
  cudaFree(d_flat);
  return ok && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
