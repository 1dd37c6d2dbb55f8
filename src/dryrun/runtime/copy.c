// Each copy reaches the driver by the entry point that the real runtime uses for it.
#include "dryrun/runtime/copy.h"

#include "dryrun/runtime/device.h"
#include "dryrun/runtime/registry.h"

typedef enum cudaMemcpyKind Kind;

InContext sim_cudaMemcpy(void *to, const void *from, size_t size, Kind kind) {
  CUdeviceptr target = (uintptr_t)to, source = (uintptr_t)from;
  if (size == 0) return cudaSuccess;
  switch (kind) {
  case cudaMemcpyHostToDevice: return driver->cuMemcpyHtoD_v2(target, from, size);
  case cudaMemcpyDeviceToHost: return driver->cuMemcpyDtoH_v2(to, source, size);
  case cudaMemcpyDeviceToDevice: return driver->cuMemcpyDtoD_v2(target, source, size);
  case cudaMemcpyDefault: return driver->cuMemcpy(target, source, size);
  default: return copy_planar(copy_of_rows(to, size, from, size, size, 1, kind), NULL);
  }
}

InContext sim_cudaMemcpyAsync(void *to, const void *from, size_t size, Kind kind,
                              cudaStream_t stream) {
  CUdeviceptr target = (uintptr_t)to, source = (uintptr_t)from;
  if (size == 0) return cudaSuccess;
  switch (kind) {
  case cudaMemcpyHostToDevice: return driver->cuMemcpyHtoDAsync_v2(target, from, size, stream);
  case cudaMemcpyDeviceToHost: return driver->cuMemcpyDtoHAsync_v2(to, source, size, stream);
  case cudaMemcpyDeviceToDevice: return driver->cuMemcpyDtoDAsync_v2(target, source, size, stream);
  case cudaMemcpyDefault: return driver->cuMemcpyAsync(target, source, size, stream);
  default: return copy_planar(copy_of_rows(to, size, from, size, size, 1, kind), &stream);
  }
}

InContext sim_cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, Kind kind) {
  return copy_planar(copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind), NULL);
}

InContext sim_cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                size_t width, size_t height, Kind kind, cudaStream_t stream) {
  return copy_planar(copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind), &stream);
}

InContext sim_cudaMemcpy3D(const Copy *copy) {
  CUDA_MEMCPY3D translated;
  TRY(copy_for_driver(copy, &translated));
  return driver->cuMemcpy3D_v2(&translated);
}

InContext sim_cudaMemcpy3DAsync(const Copy *copy, cudaStream_t stream) {
  CUDA_MEMCPY3D translated;
  TRY(copy_for_driver(copy, &translated));
  return driver->cuMemcpy3DAsync_v2(&translated, stream);
}

static Status copy_between_peers(void *to, int to_device, const void *from, int from_device,
                                 size_t size, const cudaStream_t *stream) {
  CUcontext to_context, from_context;
  CUdeviceptr target = (uintptr_t)to, source = (uintptr_t)from;
  if (size == 0) return cudaSuccess;
  TRY(device_primary_context(to_device, &to_context));
  TRY(device_primary_context(from_device, &from_context));
  return stream ? driver->cuMemcpyPeerAsync(target, to_context, source, from_context, size, *stream)
                : driver->cuMemcpyPeer(target, to_context, source, from_context, size);
}

InContext sim_cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                             size_t size) {
  return copy_between_peers(to, to_device, from, from_device, size, NULL);
}

InContext sim_cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                  size_t size, cudaStream_t stream) {
  return copy_between_peers(to, to_device, from, from_device, size, &stream);
}

static Status from_peer_copy(const struct cudaMemcpy3DPeerParms *peer, Copy *copy) {
  REQUIRE(peer);
  TRY(device_primary_context(peer->srcDevice, &(CUcontext){NULL}));
  TRY(device_primary_context(peer->dstDevice, &(CUcontext){NULL}));
  *copy = (Copy){peer->srcArray, peer->srcPos, peer->srcPtr, peer->dstArray,
                 peer->dstPos,   peer->dstPtr, peer->extent, cudaMemcpyDeviceToDevice};
  return cudaSuccess;
}

InContext sim_cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *peer) {
  Copy copy;
  TRY(from_peer_copy(peer, &copy));
  return sim_cudaMemcpy3D(&copy);
}

InContext sim_cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *peer, cudaStream_t stream) {
  Copy copy;
  TRY(from_peer_copy(peer, &copy));
  return sim_cudaMemcpy3DAsync(&copy, stream);
}

Status copy_locate_symbol(const void *symbol, size_t size, size_t offset, Kind kind, bool is_source,
                          void **address) {
  CUdeviceptr base;
  size_t whole;
  if (size == 0) return ANSWER(address, NULL);
  TRY(registry_variable(symbol, &base, &whole));
  REQUIRE(offset <= whole && size <= whole - offset);
  *address = (void *)(base + offset);
  Kind with_host = is_source ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
  bool fits = kind == with_host || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
  return fits ? cudaSuccess : cudaErrorInvalidMemcpyDirection;
}

InContext sim_cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                                 Kind kind) {
  void *to;
  TRY(copy_locate_symbol(symbol, size, offset, kind, false, &to));
  return sim_cudaMemcpy(to, from, size, kind);
}

InContext sim_cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                      size_t offset, Kind kind, cudaStream_t stream) {
  void *to;
  TRY(copy_locate_symbol(symbol, size, offset, kind, false, &to));
  return sim_cudaMemcpyAsync(to, from, size, kind, stream);
}

InContext sim_cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                   Kind kind) {
  void *from;
  TRY(copy_locate_symbol(symbol, size, offset, kind, true, &from));
  return sim_cudaMemcpy(to, from, size, kind);
}

InContext sim_cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                        Kind kind, cudaStream_t stream) {
  void *from;
  TRY(copy_locate_symbol(symbol, size, offset, kind, true, &from));
  return sim_cudaMemcpyAsync(to, from, size, kind, stream);
}
