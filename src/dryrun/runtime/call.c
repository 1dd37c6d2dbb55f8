#include "dryrun/runtime/call.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "dryrun/runtime/device.h"
#include "dryrun/runtime/registry.h"

_Thread_local const Driver *driver;

static Driver legacy_driver, per_thread_driver;
static _Atomic(DriverLink *) driver_link;
static int driver_version;
static Status start_result;
static _Thread_local Status last_error;

typedef Status Lookup(const char *name, void **function, int version, cuuint64_t flags,
                      CUdriverProcAddressQueryResult *outcome);

static Status needs_newer_driver(void) { return cudaErrorCallRequiresNewerDriver; }

static void fill(Driver *table, Lookup *lookup, cuuint64_t flags) {
  for (const DriverSlot *slot = driver_slots; slot < driver_slots + driver_slot_count; slot++) {
    void *function = NULL;
    if (slot->version <= driver_version) lookup(slot->name, &function, slot->version, flags, NULL);
    if (!function) function = (void *)needs_newer_driver;
    memcpy((char *)table + slot->offset, &function, sizeof function);
  }
}

// By the same steps as the real runtime, since they are what cuwhy intercepts.
static void load_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  DriverLink *link = library ? dlsym(library, "cuwhy_dryrun_link") : NULL;
  if (!link) stop("the simulated runtime needs the simulated libcuda.so.1 on LD_LIBRARY_PATH.");
  Lookup *lookup = (Lookup *)dlsym(library, "cuGetProcAddress_v2");
  lookup("cuGetProcAddress", (void **)&lookup, 12000, 0, NULL);
  Status (*get_version)(int *);
  lookup("cuDriverGetVersion", (void **)&get_version, CUDA_VERSION, 0, NULL);
  get_version(&driver_version);
  fill(&legacy_driver, lookup, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
  fill(&per_thread_driver, lookup, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  driver_link = link;
}

static void load_driver_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_driver);
}

static void start(void) {
  load_driver_once();
  start_result = driver->cuInit(0);
  if (!start_result) registry_load_all();
}

Status runtime_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!driver) driver = &legacy_driver;
  pthread_once(&once, start);
  return start_result;
}

CUcontext runtime_current_context(void) { return driver_link->current_context(); }
bool runtime_has_read_result(void) { return driver_link->read_result; }
int runtime_driver_version(void) { return driver_version; }

static void trace(RuntimeCall *call, bool returning) {
  DriverLink *link = driver_link;
  Tracer *tracer = link ? link->tracer : NULL;
  if (tracer) tracer(call, returning);
}

void call_enter(RuntimeCall *call, Need need) {
  if (need != NEED_AnyTime) call->result = runtime_start();
  trace(call, false);
  driver = call->per_thread ? &per_thread_driver : &legacy_driver;
  if (need == NEED_InContext && !call->result) call->result = device_bind();
}

cudaError_t call_leave(RuntimeCall *call, Need need) {
  if (call->result && call->result != cudaErrorNotReady && need != NEED_AnyTime)
    last_error = call->result;
  trace(call, true);
  return call->result;
}

AnyTime sim_cudaPeekAtLastError(void) { return last_error; }

AnyTime sim_cudaGetLastError(void) {
  Status error = last_error;
  last_error = cudaSuccess;
  return error;
}

AnyTime sim_cudaRuntimeGetVersion(int *version) { return ANSWER(version, CUDART_VERSION); }

AnyTime sim_cudaDriverGetVersion(int *version) {
  load_driver_once();
  return ANSWER(version, driver_version);
}

EXPORTED const char *cudaGetErrorName(cudaError_t error) {
  return status_name(error) ? status_name(error) : "unrecognized error code";
}

EXPORTED const char *cudaGetErrorString(cudaError_t error) {
  return status_text(error) ? status_text(error) : "unrecognized error code";
}

AfterInit sim_cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                               unsigned long long flags,
                                               enum cudaDriverEntryPointQueryResult *outcome) {
  if (flags == cudaEnableDefault && driver == &per_thread_driver)
    flags = cudaEnablePerThreadDefaultStream;
  return driver->cuGetProcAddress_v2(name, function, version, flags, (void *)outcome);
}

AfterInit sim_cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                      enum cudaDriverEntryPointQueryResult *outcome) {
  return sim_cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, outcome);
}
