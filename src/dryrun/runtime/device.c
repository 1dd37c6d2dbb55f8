#include "dryrun/runtime/device.h"

#include <pthread.h>

#include "dryrun/driver/settings.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  CUcontext context;
  bool retained; // since the last reset
} primaries[MOST_DEVICES];
static atomic_uint resets;

static _Thread_local struct {
  int device;
  CUcontext context; // with `resets`, what the last device_bind left
  unsigned resets;
} thread;

// The real runtime decides this alone, so cuwhy's hooks must not see a call fail here.
static Status check_ordinal(int device) {
  int count;
  TRY(driver->cuDeviceGetCount(&count));
  return device >= 0 && device < count ? cudaSuccess : cudaErrorInvalidDevice;
}

Status device_primary_context(int device, CUcontext *context) {
  TRY(check_ordinal(device));
  pthread_mutex_lock(&lock);
  if (!primaries[device].retained)
    primaries[device].retained =
        !driver->cuDevicePrimaryCtxRetain(&primaries[device].context, device);
  Status result = primaries[device].retained ? cudaSuccess : cudaErrorDevicesUnavailable;
  *context = primaries[device].context;
  pthread_mutex_unlock(&lock);
  return result;
}

// -1 for a context that the program made itself.
static int device_of_primary(CUcontext context) {
  pthread_mutex_lock(&lock);
  int device = MOST_DEVICES - 1;
  while (device >= 0 && primaries[device].context != context) device--;
  pthread_mutex_unlock(&lock);
  return device;
}

int device_current(void) {
  CUcontext context = runtime_current_context();
  if (!context || context == thread.context) return thread.device;
  int device = device_of_primary(context);
  return device >= 0 || !driver->cuCtxGetDevice(&device) ? device : thread.device;
}

AfterInit sim_cudaSetDevice(int device) {
  CUcontext context;
  unsigned seen = resets;
  TRY(device_primary_context(device, &context));
  TRY(driver->cuCtxSetCurrent(context));
  thread.device = device;
  thread.context = context;
  thread.resets = seen;
  return cudaSuccess;
}

Status device_bind(void) {
  CUcontext context = runtime_current_context();
  if (context && context == thread.context && thread.resets == resets) return cudaSuccess;
  int device = context ? device_of_primary(context) : thread.device;
  return device < 0 ? cudaSuccess : sim_cudaSetDevice(device);
}

AfterInit sim_cudaGetDevice(int *device) { return ANSWER(device, device_current()); }

AfterInit sim_cudaDeviceReset(void) {
  int device = device_current();
  pthread_mutex_lock(&lock);
  Status result = driver->cuDevicePrimaryCtxReset_v2(device);
  primaries[device].retained = false;
  resets++;
  pthread_mutex_unlock(&lock);
  return result;
}

InContext sim_cudaDeviceSynchronize(void) {
#if CUDA_VERSION >= 13000
  if (runtime_driver_version() >= 13000)
    return driver->cuCtxSynchronize_v2(runtime_current_context());
#endif
  return driver->cuCtxSynchronize();
}

AfterInit sim_cudaSetDeviceFlags(unsigned flags) {
  REQUIRE(!(flags & ~cudaDeviceMask));
  return driver->cuDevicePrimaryCtxSetFlags_v2(device_current(), flags & ~cudaDeviceMapHost);
}

AfterInit sim_cudaGetDeviceFlags(unsigned *flags) {
  TRY(driver->cuDevicePrimaryCtxGetState(device_current(), flags, &(int){0}));
  *flags |= cudaDeviceMapHost;
  return cudaSuccess;
}

AfterInit sim_cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  TRY(device_primary_context(device, &(CUcontext){NULL}));
  if (flags != cudaInitDeviceFlagsAreValid) return cudaSuccess;
  return driver->cuDevicePrimaryCtxSetFlags_v2(device, device_flags & ~cudaDeviceMapHost);
}

// The devices are all alike.
AfterInit sim_cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
  REQUIRE(wanted);
  return ANSWER(device, 0);
}

InContext sim_cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  CUcontext context;
  TRY(device_primary_context(peer, &context));

  return driver->cuCtxEnablePeerAccess(context, flags);
}

InContext sim_cudaDeviceDisablePeerAccess(int peer) {
  CUcontext context;
  TRY(device_primary_context(peer, &context));
  return driver->cuCtxDisablePeerAccess(context);
}

AfterInit sim_cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
  REQUIRE(properties);
  TRY(check_ordinal(device));
  return device_read_properties(device, properties);
}
