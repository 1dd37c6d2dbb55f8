#include "conformance.cuh"

static char host[8192];

static void describe(const char *what, const void *pointer) {
  cudaPointerAttributes of;
  cudaError_t result = cudaPointerGetAttributes(&of, pointer);
  printf("%s: %s, type %d, device %d, device pointer %d, host pointer %d\n", what, cudaGetErrorName(result), of.type, of.device, of.devicePointer == pointer,
         of.hostPointer == pointer);
}

static void plain() {
  char *a, *b, *c;
  size_t pitch;
  CALL(cudaMalloc(&a, 400));
  CALL(cudaMalloc(&b, 1200));
  SHOW((size_t)a % (2 << 20));
  SHOW(b - a);
  describe("device", a);
  describe("past the end", a + 400);
  describe("host", host);
  describe("null", nullptr);
  CALL(cudaPointerGetAttributes(nullptr, a));
  CALL(cudaFree(a + 4));
  CALL(cudaFree(host));
  CALL(cudaFreeHost(a));
  CALL(cudaFree(nullptr));
  CALL(cudaFree(a));
  describe("freed", a);
  CALL(cudaFree(a));
  CALL(cudaMalloc(&c, 100));
  SHOW(c == a);
  CALL(cudaMalloc(&c, 0));
  SHOW(c == nullptr);
  CALL(cudaMalloc((void **)nullptr, 4));
  c = host;
  CALL(cudaMalloc(&c, 1ul << 44));
  SHOW(c == host);
  SHOW(c == nullptr);
  CALL(cudaMalloc(&c, (size_t)-4));
  CALL(cudaMalloc(&c, 3 << 20));
  SHOW((size_t)c % (2 << 20));
  CALL(cudaMallocPitch(&c, &pitch, 1200, 40));
  SHOW(pitch);
  CALL(cudaMallocPitch(&c, &pitch, 0, 40));
  CALL(cudaMallocPitch(&c, nullptr, 4, 4));
  CALL(cudaMallocPitch(&c, &pitch, 1ul << 32, 1));
  cudaPitchedPtr box;
  CALL(cudaMalloc3D(&box, make_cudaExtent(100, 10, 3)));
  SHOW(box.pitch + box.xsize + box.ysize);
  CALL(cudaMemGetInfo(nullptr, nullptr));
}

static void pinned() {
  char *a, *b, *mapped;
  unsigned flags;
  CALL(cudaMallocHost(&a, 768));
  CALL(cudaHostAlloc(&b, 100, cudaHostAllocPortable));
  describe("pinned", a + 1);
  CALL(cudaHostGetFlags(&flags, b));
  SHOW(flags);
  CALL(cudaHostGetDevicePointer(&mapped, a + 8, 0));
  SHOW(mapped - a);
  CALL(cudaHostGetDevicePointer(&mapped, a, 1));
  CALL(cudaHostGetDevicePointer(&mapped, host, 0));
  SHOW(mapped == nullptr);
  CALL(cudaHostGetDevicePointer(&mapped, device_bytes(4), 0));
  CALL(cudaHostRegister(a, 100, 0));
  CALL(cudaHostUnregister(a));
  CALL(cudaFree(a));
  CALL(cudaFreeHost(a + 8));
  CALL(cudaFreeHost(a));
  CALL(cudaFreeHost(a));
  CALL(cudaFreeHost(host));
  CALL(cudaFreeHost(nullptr));
  CALL(cudaMallocHost(&a, 0));
  CALL(cudaHostAlloc(&a, 4, 64));
  CALL(cudaHostUnregister(host));
  CALL(cudaHostRegister(host, 0, 0));
  CALL(cudaHostRegister(nullptr, 4, 0));
  CALL(cudaHostRegister(device_bytes(4), 4, 0));
  CALL(cudaHostRegister(host, 1000, cudaHostRegisterMapped));
  describe("registered", host);
  describe("past registered", host + 1000);
  CALL(cudaHostRegister(host, 1000, 0));
  CALL(cudaHostRegister(host + 500, 1000, 0));
  CALL(cudaHostRegister(host + 1000, 100, 0));
  CALL(cudaMemcpy(device_bytes(2000), host + 1000, 2000, up));
  CALL(cudaFreeHost(host));
  CALL(cudaHostUnregister(host + 4));
  CALL(cudaHostUnregister(host));
}

static void managed() {
  char *a, *b;
  cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, missing{cudaMemLocationTypeDevice, 99};
  CALL(cudaMallocManaged(&a, 400));
  CALL(cudaMallocManaged(&b, 400));
  SHOW(b - a);
  describe("managed", a);
  CALL(cudaMallocManaged(&b, 0));
  CALL(cudaMallocManaged(&b, 4, 0));
  CALL(cudaMemPrefetchAsync(a, 400, gpu, 0));
  CALL(cudaMemPrefetchAsync(a, 404, gpu, 0));
  CALL(cudaMemPrefetchAsync(a, 0, gpu, 0));
  CALL(cudaMemPrefetchAsync(a, 400, missing, 0));
  CALL(cudaMemPrefetchAsync(device_bytes(4), 4, gpu, 0));
  CALL(cudaMemAdvise(a, 400, cudaMemAdviseSetReadMostly, gpu));
  CALL(cudaMemAdvise(a, 400, cudaMemAdviseSetPreferredLocation, missing));
  CALL(cudaStreamAttachMemAsync(new_stream(), a));
  CALL(cudaMemcpy(a, host, 400, up));
  CALL(cudaMemcpy(a, host, 404, up));
  CALL(cudaMemset(a, 7, 400));
  CALL(cudaDeviceSynchronize());
  SHOW(a[399]);
  CALL(cudaFreeHost(a));
  CALL(cudaFreeAsync(a, 0));
  CALL(cudaFree(a));
}

static void pooled() {
  char *a;
  cudaStream_t stream = new_stream();
  cudaMemPool_t pool;
  uint64_t bytes = 1 << 30;
  CALL(cudaMallocAsync(&a, 400, stream));
  describe("pooled", a);
  CALL(cudaDeviceGetDefaultMemPool(&pool, 0));
  CALL(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
  CALL(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
  SHOW(bytes);
  CALL(cudaMemPoolDestroy(pool));
  CALL(cudaMemsetAsync(a, 0, 404, stream));
  CALL(cudaFreeAsync(a + 4, stream));
  CALL(cudaFreeAsync(a, stream));
  CALL(cudaMemsetAsync(a, 0, 4, stream));
  CALL(cudaFreeAsync(a, stream));
  CALL(cudaFreeAsync(nullptr, stream));
  CALL(cudaFreeAsync(device_bytes(4), stream));
  CALL(cudaFreeAsync(pinned_bytes(4), stream));
  CALL(cudaFreeAsync(host, stream));
  CALL(cudaMallocAsync(&a, 0, stream));
  a = host;
  CALL(cudaMallocAsync(&a, 1ul << 44, stream));
  SHOW(a == nullptr);
  cudaMemPoolProps properties{cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}};
  CALL(cudaMemPoolCreate(&pool, &properties));
  CALL(cudaMallocFromPoolAsync(&a, 64, pool, stream));
  CALL(cudaFree(a));
  CALL(cudaMemPoolTrimTo(pool, 0));
  CALL(cudaMemPoolDestroy(pool));
}

static void shared_between_processes() {
  cudaIpcMemHandle_t handle;
  cudaIpcEventHandle_t event;
  void *opened;
  char *bytes = device_bytes(64);
  CALL(cudaIpcGetMemHandle(&handle, host));
  CALL(cudaIpcGetMemHandle(&handle, bytes));
  CALL(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
  CALL(cudaIpcCloseMemHandle(bytes));
  CALL(cudaIpcGetEventHandle(&event, new_event()));
}

static void reset() {
  char *bytes = device_bytes(4), *pinned = pinned_bytes(4);
  CALL(cudaDeviceReset());
  describe("device", bytes);
  describe("pinned", pinned);
  CALL(cudaFree(bytes));
  CALL(cudaMalloc(&bytes, 4));
}

static void host_reads_device_memory() { SHOW(*(volatile char *)device_bytes(4)); }
static void host_reads_before_pinned_memory() { SHOW(((volatile char *)pinned_bytes(4))[-8]); }

int main() {
  return run({GROUP(plain), GROUP(pinned), GROUP(managed), GROUP(pooled), GROUP(shared_between_processes), GROUP(reset), GROUP(host_reads_device_memory),
              GROUP(host_reads_before_pinned_memory)});
}
