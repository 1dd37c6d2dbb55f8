// Recognises what nvcc puts into the user's module, without debug info.
#pragma once

#include "symbolize/module.h"

// Whether a function belongs to a statically linked CUDA runtime.
bool nvcc_is_runtime_symbol(Module *module, const Symbol *function);
// For a stripped module: the name of the runtime's entry point that holds `address`, or NULL.
const char *nvcc_runtime_entry_at(Module *module, uint64_t address);
// Of the frames outside a launch call, innermost first: how many are nvcc's stubs.
size_t nvcc_count_launch_stubs(Module *module, const uint64_t *frames, size_t count);
// Whether a host variable stands in for a __device__ or __constant__ one.
bool nvcc_is_device_shadow(Module *module, const Symbol *variable);
