// Patterns (see pattern.h) for the entry points of CUDA and its libraries.
#pragma once

#include <stddef.h>

static const char *const VENDOR_ENTRY_POINTS[] = {
    "cublas^*", "cudnn^*",  "cufft^*",    "curand^*", "cusolver^*", "cusparse^*", "cudss^*",
    "nccl^*",   "nvjpeg^*", "cutensor^*", "nppi^*",   "npps^*",     NULL,
};

// What the code that nvcc writes for <<<>>> calls, besides cudaLaunchKernel.
static const char *const LAUNCH_INTERNALS[] = {
    "__cudaLaunchKernel*",
    "__cudaGetKernel",
    "__cudaPushCallConfiguration",
    "__cudaPopCallConfiguration",
    NULL,
};
