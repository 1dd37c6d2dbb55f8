// The transposed matrix is indexed with the row length of the original, which is wider than it is tall.
// expect: overflow
// mentions: transpose, 240000
#include <cstdio>

__global__ void transpose(const float *in, float *out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[x * width + y] = in[y * width + x];
}

int main() {
  const int width = 300, height = 200;
  float *in, *out;
  cudaMalloc(&in, width * height * sizeof(float));
  cudaMalloc(&out, width * height * sizeof(float)); // <- here
  cudaMemset(in, 0, width * height * sizeof(float));
  transpose<<<dim3((width + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(in, out, width, height);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
