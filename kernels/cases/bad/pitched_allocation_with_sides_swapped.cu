// The image is allocated with width and height swapped, so the upload has more rows than it.
// expect: copy-bounds
// mentions: cudaMemcpy2D, 640
#include <cstdio>
#include <vector>

int main() {
  const int width = 480, height = 640;
  std::vector<unsigned char> image(width * height);
  unsigned char *d_image;
  size_t pitch;
  cudaMallocPitch(&d_image, &pitch, height, width);
  cudaError_t status = cudaMemcpy2D(d_image, pitch, image.data(), width, width, height, cudaMemcpyHostToDevice); // <- here
  printf("%s\n", cudaGetErrorString(status));
}
