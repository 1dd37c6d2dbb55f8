// The struct is pinned, so the GPU can read it, but the array that it points to is not.
// expect: shallow-copy
// mentions: brighten, pixels
#include <cstdio>

struct Frame {
  int width, height;
  unsigned char *pixels;
};

__global__ void brighten(Frame *frame) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < frame->width && y < frame->height) frame->pixels[y * frame->width + x] += 10;
}

int main() {
  Frame *frame;
  cudaMallocHost(&frame, sizeof(Frame));
  *frame = {64, 48, new unsigned char[64 * 48]()};
  brighten<<<dim3(4, 3), dim3(16, 16)>>>(frame); // <- here
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
