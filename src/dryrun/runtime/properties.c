// cudaDeviceProp, from the driver's attributes. Members not named here are zero on every model.
#include "dryrun/runtime/device.h"

typedef struct Member {
  size_t offset, size;
  CUdevice_attribute attribute; // an array takes the attributes that follow it too
} Member;

#define MEMBER(name, attribute)                                                                    \
  {                                                                                                \
    offsetof(struct cudaDeviceProp, name), sizeof(((struct cudaDeviceProp *)0)->name),             \
        CU_DEVICE_ATTRIBUTE_##attribute                                                            \
  }

static const Member int_members[] = {
    MEMBER(regsPerBlock, MAX_REGISTERS_PER_BLOCK),
    MEMBER(warpSize, WARP_SIZE),
    MEMBER(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK),
    MEMBER(maxThreadsDim, MAX_BLOCK_DIM_X),
    MEMBER(maxGridSize, MAX_GRID_DIM_X),
    MEMBER(major, COMPUTE_CAPABILITY_MAJOR),
    MEMBER(minor, COMPUTE_CAPABILITY_MINOR),
    MEMBER(multiProcessorCount, MULTIPROCESSOR_COUNT),
    MEMBER(canMapHostMemory, CAN_MAP_HOST_MEMORY),
    MEMBER(maxTexture1D, MAXIMUM_TEXTURE1D_WIDTH),
    MEMBER(maxTexture2D, MAXIMUM_TEXTURE2D_WIDTH),
    MEMBER(maxTexture2DLinear, MAXIMUM_TEXTURE2D_LINEAR_WIDTH),
    MEMBER(maxTexture3D, MAXIMUM_TEXTURE3D_WIDTH),
    MEMBER(maxTextureCubemap, MAXIMUM_TEXTURECUBEMAP_WIDTH),
    MEMBER(maxTexture1DLayered, MAXIMUM_TEXTURE1D_LAYERED_WIDTH),
    MEMBER(maxTexture2DLayered, MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
    MEMBER(maxSurface1D, MAXIMUM_SURFACE1D_WIDTH),
    MEMBER(maxSurface2D, MAXIMUM_SURFACE2D_WIDTH),
    MEMBER(maxSurface3D, MAXIMUM_SURFACE3D_WIDTH),
    MEMBER(concurrentKernels, CONCURRENT_KERNELS),
    MEMBER(pciBusID, PCI_BUS_ID),
    MEMBER(asyncEngineCount, ASYNC_ENGINE_COUNT),
    MEMBER(unifiedAddressing, UNIFIED_ADDRESSING),
    MEMBER(memoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH),
    MEMBER(l2CacheSize, L2_CACHE_SIZE),
    MEMBER(persistingL2CacheMaxSize, MAX_PERSISTING_L2_CACHE_SIZE),
    MEMBER(maxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR),
    MEMBER(streamPrioritiesSupported, STREAM_PRIORITIES_SUPPORTED),
    MEMBER(globalL1CacheSupported, GLOBAL_L1_CACHE_SUPPORTED),
    MEMBER(localL1CacheSupported, LOCAL_L1_CACHE_SUPPORTED),
    MEMBER(regsPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR),
    MEMBER(managedMemory, MANAGED_MEMORY),
    MEMBER(pageableMemoryAccess, PAGEABLE_MEMORY_ACCESS),
    MEMBER(concurrentManagedAccess, CONCURRENT_MANAGED_ACCESS),
    MEMBER(computePreemptionSupported, COMPUTE_PREEMPTION_SUPPORTED),
    MEMBER(canUseHostPointerForRegisteredMem, CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
    MEMBER(cooperativeLaunch, COOPERATIVE_LAUNCH),
    MEMBER(maxBlocksPerMultiProcessor, MAX_BLOCKS_PER_MULTIPROCESSOR),
    MEMBER(accessPolicyMaxWindowSize, MAX_ACCESS_POLICY_WINDOW_SIZE),
    MEMBER(hostRegisterSupported, HOST_REGISTER_SUPPORTED),
    MEMBER(hostRegisterReadOnlySupported, READ_ONLY_HOST_REGISTER_SUPPORTED),
    MEMBER(memoryPoolsSupported, MEMORY_POOLS_SUPPORTED),
    MEMBER(ipcEventSupported, IPC_EVENT_SUPPORTED),
    MEMBER(clusterLaunch, CLUSTER_LAUNCH),
#if CUDART_VERSION < 13000
    MEMBER(clockRate, CLOCK_RATE),
    MEMBER(memoryClockRate, MEMORY_CLOCK_RATE),
    MEMBER(deviceOverlap, GPU_OVERLAP),
    MEMBER(maxTexture1DLinear, MAXIMUM_TEXTURE1D_LINEAR_WIDTH),
    MEMBER(singleToDoublePrecisionPerfRatio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
#endif
};

static const Member size_members[] = {
    MEMBER(sharedMemPerBlock, MAX_SHARED_MEMORY_PER_BLOCK),
    MEMBER(memPitch, MAX_PITCH),
    MEMBER(totalConstMem, TOTAL_CONSTANT_MEMORY),
    MEMBER(textureAlignment, TEXTURE_ALIGNMENT),
    MEMBER(texturePitchAlignment, TEXTURE_PITCH_ALIGNMENT),
    MEMBER(surfaceAlignment, SURFACE_ALIGNMENT),
    MEMBER(sharedMemPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    MEMBER(sharedMemPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    MEMBER(reservedSharedMemPerBlock, RESERVED_SHARED_MEMORY_PER_BLOCK),
};

Status device_read_properties(int device, struct cudaDeviceProp *properties) {
  *properties = (struct cudaDeviceProp){0};
  char *bytes = (char *)properties;
  for (const Member *member = int_members; member < int_members + COUNT_OF(int_members); member++)
    for (size_t i = 0; i < member->size / sizeof(int); i++)
      TRY(driver->cuDeviceGetAttribute((int *)(bytes + member->offset) + i, member->attribute + i,
                                       device));
  for (size_t i = 0; i < COUNT_OF(size_members); i++) {
    int value;
    TRY(driver->cuDeviceGetAttribute(&value, size_members[i].attribute, device));
    *(size_t *)(bytes + size_members[i].offset) = value;
  }
  TRY(driver->cuDeviceGetName(properties->name, sizeof properties->name, device));
  TRY(driver->cuDeviceGetUuid(&properties->uuid, device));
  return driver->cuDeviceTotalMem_v2(&properties->totalGlobalMem, device);
}
