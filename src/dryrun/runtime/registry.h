// The kernels and variables that nvcc's generated code registers, by their host addresses.
#pragma once

#include "dryrun/runtime/call.h"

void registry_load_all(void);
// An address that was never registered is taken for a kernel's handle.
Status registry_kernel(const void *function, CUkernel *kernel);
Status registry_variable(const void *symbol, CUdeviceptr *address, size_t *size);
// The inverse of registry_kernel.
const void *registry_function_of(CUkernel kernel);
