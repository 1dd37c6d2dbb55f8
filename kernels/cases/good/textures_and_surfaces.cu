// Data moves only through texture and surface objects and an array, with coordinates outside the image.
// expect: clean
#include <vector>

__global__ void paint(cudaSurfaceObject_t surface, cudaTextureObject_t line) {
  surf2Dwrite(tex1Dfetch<float>(line, threadIdx.x), surface, threadIdx.x * sizeof(float), threadIdx.y);
}
__global__ void blur(cudaTextureObject_t image, float *out) {
  int x = threadIdx.x, y = threadIdx.y;
  out[y * 16 + x] = tex2D<float>(image, x - 1, y) + tex2D<float>(image, x + 1, y);
}

int main() {
  std::vector<float> values(256, 2);
  float *line, *out, *copied;
  cudaMalloc(&line, 16 * sizeof(float));
  cudaMalloc(&out, 256 * sizeof(float));
  cudaMalloc(&copied, 256 * sizeof(float));
  cudaMemcpy(line, values.data(), 16 * sizeof(float), cudaMemcpyHostToDevice);
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc linear = {cudaResourceTypeLinear}, array = {cudaResourceTypeArray};
  linear.res.linear = {line, format, 16 * sizeof(float)};
  cudaMallocArray(&array.res.array.array, &format, 16, 16, cudaArraySurfaceLoadStore);
  cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}};
  cudaTextureObject_t line_texture, image;
  cudaSurfaceObject_t surface;
  cudaCreateTextureObject(&line_texture, &linear, &sampling, nullptr);
  cudaCreateTextureObject(&image, &array, &sampling, nullptr);
  cudaCreateSurfaceObject(&surface, &array);
  paint<<<1, dim3(16, 16)>>>(surface, line_texture);
  blur<<<1, dim3(16, 16)>>>(image, out);
  cudaMemcpy2DFromArray(copied, 64, array.res.array.array, 0, 0, 64, 16, cudaMemcpyDeviceToDevice);
  cudaMemcpy(&values[0], out, sizeof(float), cudaMemcpyDeviceToHost);
  cudaMemcpy(&values[1], copied + 255, sizeof(float), cudaMemcpyDeviceToHost);
  cudaDestroySurfaceObject(surface);
  cudaDestroyTextureObject(image);
  cudaDestroyTextureObject(line_texture);
  return cudaFreeArray(array.res.array.array) != cudaSuccess || values[0] != 4 || values[1] != 2;
}
