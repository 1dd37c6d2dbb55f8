// Copies, between the runtime's description and the driver's.
#pragma once

#include "dryrun/runtime/call.h"

typedef struct cudaMemcpy3DParms Copy;

Copy copy_of_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                  size_t height, enum cudaMemcpyKind kind);
Status copy_for_driver(const Copy *copy, CUDA_MEMCPY3D *translated);
Status copy_from_driver(const CUDA_MEMCPY3D *translated, Copy *copy);
// For a copy whose width and positions are in bytes even in an array. `stream` is NULL for a
// synchronous call.
Status copy_planar(Copy copy, const cudaStream_t *stream);

// The address of `size` bytes at `offset` in a variable, which is the copy's source or destination.
Status copy_locate_symbol(const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind,
                          bool is_source, void **address);
