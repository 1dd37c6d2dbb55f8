#include "conformance.cuh"

static char host[8192], other_host[8192];
__constant__ int constants[16];
__device__ int initialised[4] = {1, 2, 3, 4};
__device__ int *points_at_variable = initialised + 2;
__device__ int twice(int value) { return 2 * value; }
__device__ int (*points_at_function)(int) = twice;
__global__ void use(int *out) { *out = constants[1] + points_at_function(*points_at_variable); }

static unsigned checksum(const char *bytes, size_t size) {
  unsigned sum = 0;
  for (size_t i = 0; i < size; i++) sum = sum * 31 + (unsigned char)bytes[i];
  return sum;
}

static void number_host_bytes() {
  for (size_t i = 0; i < sizeof host; i++) host[i] = i % 101;
}

static void every_kind_between_every_memory() {
  const char *names[] = {"host", "pinned", "device"};
  char *to[] = {host, pinned_bytes(8), device_bytes(8)};
  char *from[] = {other_host, pinned_bytes(8), device_bytes(8)};
  for (int kind = 0; kind <= 5; kind++)
    for (int t = 0; t < 3; t++)
      for (int f = 0; f < 3; f++) {
        cudaMemcpyKind as = cudaMemcpyKind(kind);
        printf("kind %d, %s to %s:", kind, names[f], names[t]);
        printf(" %d", cudaMemcpy(to[t], from[f], 8, as));
        printf(" %d", cudaMemcpyAsync(to[t], from[f], 8, as));
        printf(" %d\n", cudaMemcpy2D(to[t], 4, from[f], 4, 2, 2, as));
      }
}

static void linear() {
  char *device = device_bytes(400), *second = device_bytes(1200), *pinned = pinned_bytes(768);
  number_host_bytes();
  CALL(cudaMemcpy(device, host, 400, up));
  CALL(cudaMemset(device + 10, 0x141, 20));
  CALL(cudaMemcpy(second + 1, device, 400, cudaMemcpyDefault));
  CALL(cudaMemcpy(other_host, second + 1, 400, down));
  SHOW(checksum(other_host, 400));
  CALL(cudaMemcpy(device, host, 404, up));
  CALL(cudaMemcpy(device + 4, host, 400, up));
  CALL(cudaMemcpy(host, device, 404, down));
  CALL(cudaMemcpy(host, device, (size_t)-4, down));
  CALL(cudaMemcpy(second, pinned, 1000, up));
  CALL(cudaMemcpy(nullptr, host, 4, up));
  CALL(cudaMemcpy(device, nullptr, 4, up));
  CALL(cudaMemcpy(nullptr, nullptr, 0, up));
  CALL(cudaMemcpy(device, host, 0, cudaMemcpyKind(9)));
  CALL(cudaMemcpyPeer(second, 0, device, 0, 4));
  CALL(cudaMemcpyPeer(second, 99, device, 0, 4));
  CALL(cudaMemcpyPeer(second, 0, host, 0, 4));
  CALL(cudaMemset(device, 0, 404));
  CALL(cudaMemset(pinned, 0, 4));
  CALL(cudaMemset(nullptr, 0, 4));
  CALL(cudaMemset(nullptr, 0, 0));
  CALL(cudaFree(device));
  CALL(cudaMemcpy(host, device, 4, down));
  CALL(cudaMemcpy(device, host, 4, up));
}

static void pitched() {
  char *device = device_bytes(1200);
  number_host_bytes();
  CALL(cudaMemset(device, 0, 1200));
  CALL(cudaMemcpy2D(device, 100, host, 60, 50, 4, up));
  CALL(cudaMemset2D(device + 5, 100, 9, 10, 3));
  CALL(cudaMemcpy(other_host, device, 1200, down));
  SHOW(checksum(other_host, 1200));
  CALL(cudaMemcpy2D(device, 100, host, 20, 50, 4, up));
  CALL(cudaMemcpy2D(device, 20, host, 50, 50, 4, up));
  CALL(cudaMemcpy2D(device, 20, host, 20, 50, 1, up));
  CALL(cudaMemcpy2D(device, 0, host, 0, 50, 1, up));
  CALL(cudaMemcpy2D(device, 100, host, 0, 50, 4, up));
  CALL(cudaMemcpy2D(device, 100, host, 50, 50, 40, up));
  CALL(cudaMemcpy2D(device + 50, 100, host, 50, 50, 12, up));
  CALL(cudaMemcpy2D(device, 100, host, 50, 0, 4, up));
  CALL(cudaMemset2D(device, 20, 0, 50, 4));
  CALL(cudaMemset2D(device, 20, 0, 50, 1));
  CALL(cudaMemset2D(device, 100, 0, 50, 40));

  cudaPitchedPtr box = make_cudaPitchedPtr(device, 40, 32, 10);
  cudaMemcpy3DParms copy{};
  CALL(cudaMemcpy3D(&copy));
  copy.srcPtr = make_cudaPitchedPtr(host, 16, 16, 8);
  copy.dstPtr = box;
  copy.dstPos = make_cudaPos(2, 1, 1);
  copy.extent = make_cudaExtent(16, 8, 2);
  copy.kind = up;
  CALL(cudaMemcpy3D(&copy));
  CALL(cudaMemset3D(box, 3, make_cudaExtent(4, 2, 3)));
  CALL(cudaMemcpy(other_host, device, 1200, down));
  SHOW(checksum(other_host, 1200));
  CALL(cudaMemset3D(box, 3, make_cudaExtent(4, 2, 4)));
  CALL(cudaMemset3D(box, 3, make_cudaExtent(4, 12, 2)));
  CALL(cudaMemset3D(box, 3, make_cudaExtent(44, 2, 2)));
  CALL((copy.extent = make_cudaExtent(16, 8, 3), cudaMemcpy3D(&copy)));
  CALL((copy.extent = make_cudaExtent(20, 8, 2), cudaMemcpy3D(&copy)));
  CALL((copy.extent = make_cudaExtent(16, 9, 2), cudaMemcpy3D(&copy)));
  CALL((copy.extent = make_cudaExtent(0, 0, 0), cudaMemcpy3D(&copy)));
  CALL(cudaMemcpy3D(nullptr));
}

static void symbols() {
  int values[16] = {}, *address, *stored, (*function)(int);
  size_t size;
  CALL(cudaMemcpyFromSymbol(values, initialised, 8, 4));
  SHOW(values[0] * 10 + values[1]);
  CALL(cudaMemcpyToSymbol(constants, values, 64));
  CALL(cudaMemcpyToSymbol(constants, values, 68));
  CALL(cudaMemcpyToSymbol(constants, values, 64, 4));
  CALL(cudaMemcpyToSymbol(constants, values, 4, 0, down));
  CALL(cudaMemcpyToSymbol(constants, values, 4, 0, cudaMemcpyDeviceToDevice));
  CALL(cudaMemcpyFromSymbol(values, constants, 4, 0, up));
  CALL(cudaMemcpyToSymbol(host, values, 4));
  CALL(cudaMemcpyToSymbol(host, values, 0));
  CALL(cudaMemcpyToSymbol("constants", values, 4));
  CALL(cudaMemcpyToSymbol((const void *)nullptr, values, 4));
  CALL(cudaMemcpy(initialised, values, 4, up));
  CALL(cudaGetSymbolSize(&size, constants));
  SHOW(size);
  CALL(cudaGetSymbolAddress((void **)&address, host));
  CALL(cudaGetSymbolAddress((void **)&address, initialised));
  CALL(cudaMemset(address, 0, 20));
  CALL(cudaFree(address));
  CALL(cudaMemcpyFromSymbol(&stored, points_at_variable, sizeof stored));
  SHOW(stored - address);
  CALL(cudaMemcpyFromSymbol(&function, points_at_function, sizeof function));
  SHOW(function != nullptr);
}

static void arrays_and_textures() {
  cudaArray_t array;
  cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
  cudaChannelFormatDesc triples = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
  number_host_bytes();
  CALL(cudaMallocArray(&array, &triples, 16, 8));
  CALL(cudaMallocArray(&array, &floats, 1 << 20, 8));
  CALL(cudaMallocArray(&array, &floats, 16, 8));
  CALL(cudaMemcpy2DToArray(array, 0, 0, host, 64, 64, 8, up));
  CALL(cudaMemcpy2DToArray(array, 0, 0, host, 68, 68, 8, up));
  CALL(cudaMemcpy2DToArray(array, 0, 0, host, 32, 64, 8, up));
  CALL(cudaMemcpy2DToArray(array, 0, 0, host, 64, 64, 8, down));
  CALL(cudaMemcpy2DFromArray(other_host, 32, array, 8, 2, 32, 4, down));
  SHOW(checksum(other_host, 128));

  cudaTextureObject_t texture;
  cudaTextureDesc sampling{};
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  CALL(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  CALL(cudaDestroyTextureObject(texture));
  CALL(cudaDestroyTextureObject(0));
  char *device = device_bytes(1024);
  resource.resType = cudaResourceTypeLinear;
  for (char *bytes : {device, device + 4, host}) {
    resource.res.linear = {bytes, floats, 256};
    CALL(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  }
  CALL(cudaFreeArray(array));
  CALL(cudaFreeArray(nullptr));
}

int main() { return run({GROUP(every_kind_between_every_memory), GROUP(linear), GROUP(pitched), GROUP(symbols), GROUP(arrays_and_textures)}); }
