// The kernel works directly on pinned, mapped and cudaHostRegister'ed host memory, reached through a pinned struct.
// expect: clean
#include <cstdlib>

struct Operands {
  const int *pinned;
  const int *mapped;
  int *registered;
};

__global__ void add_in_host_memory(const Operands *op) {
  int i = threadIdx.x;
  op->registered[i] = op->pinned[i] + op->mapped[i];
}

int main() {
  const int n = 256;
  int *pinned, *mapped, *mapped_alias, *plain_alias;
  Operands *op;
  int *plain = (int *)aligned_alloc(4096, 4096);
  if (cudaMallocHost(&pinned, n * sizeof(int)) || cudaMallocHost(&op, sizeof(Operands))) return 1;
  if (cudaHostAlloc(&mapped, n * sizeof(int), cudaHostAllocMapped)) return 1;
  if (cudaHostRegister(plain, 4096, cudaHostRegisterMapped)) return 1;
  cudaHostGetDevicePointer(&mapped_alias, mapped, 0);
  cudaHostGetDevicePointer(&plain_alias, plain, 0);
  for (int i = 0; i < n; ++i) {
    pinned[i] = i;
    mapped[i] = 2 * i;
  }
  *op = Operands{pinned, mapped_alias, plain_alias + 16};
  add_in_host_memory<<<1, n>>>(op);
  bool ok = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; i < n; ++i) ok &= plain[16 + i] == 3 * i;
  cudaHostUnregister(plain);
  free(plain);
  cudaFreeHost(pinned);
  cudaFreeHost(mapped);
  cudaFreeHost(op);
  return ok && cudaGetLastError() == cudaSuccess ? 0 : 1;
}
