// What a process can still do once a kernel has crashed. A dry run injects the crash.
#include "conformance.cuh"

__global__ void crashing(int *out) { *out = 1; }

static void after_a_crash() {
  char *device = device_bytes(4), *pinned = pinned_bytes(4), host[4];
  cudaStream_t stream = new_stream();
  cudaEvent_t event = new_event();
  cudaPointerAttributes pointer;
  cudaStreamCaptureStatus capturing;
  cudaDeviceProp properties;
  size_t size;
  int number;
  CUstream legacy = nullptr;
  *pinned = 0;
  crashing<<<1, 1>>>(nullptr);
  cuStreamWriteValue32(legacy, (CUdeviceptr)pinned, 1, 0);
  CALL(cudaMemcpy(host, device, 4, down));
  SHOW(*pinned);
  SHOW(cudaGetLastError());
  SHOW(cudaPeekAtLastError());
  CALL(cudaDeviceSynchronize());
  LAUNCH(crashing<<<1, 1>>>((int *)device));
  CALL(cudaStreamQuery(stream));
  CALL(cudaStreamIsCapturing(stream, &capturing));
  CALL(cudaEventRecord(event));
  CALL(cudaEventQuery(event));
  CALL(cudaMemGetInfo(&size, &size));
  CALL(cudaPointerGetAttributes(&pointer, device));
  CALL(cuMemGetAddressRange(nullptr, &size, (CUdeviceptr)device));
  CALL(cuCtxGetDevice(&number));
  CALL(cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
  CALL(cudaGetDevice(&number));
  CALL(cudaSetDevice(0));
  CALL(cudaGetDeviceProperties(&properties, 0));
  CALL(cudaFree(device));
  CALL(cudaFreeHost(pinned));
  CALL(cudaEventDestroy(event));
  CALL(cudaStreamDestroy(stream));
  CALL(cudaDeviceReset());
  CALL(cudaMalloc(&device, 4));
}

int main() { return run({GROUP(after_a_crash)}); }
