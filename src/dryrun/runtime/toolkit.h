// The runtime's calls, which the generator reads from here.
#pragma once

#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>

// What <<<>>> calls since CUDA 13. The toolkit declares it only to nvcc.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __cudaLaunchKernel __cudaLaunchKernel_ptsz
#endif
cudaError_t __cudaLaunchKernel(const void *kernel, dim3 gridDim, dim3 blockDim, void **args,
                               size_t sharedMem, cudaStream_t stream);
