// The CUDA contexts in use, and for each stream how far its work is known to have come.
#pragma once

#include "track/caps.h"
#include "track/driver.h"
#include "track/threads.h"

// Launches on one stream are numbered from 1.
typedef struct Lane {
  _Alignas(64) _Atomic uintptr_t key; // the stream; for a per-thread stream, its thread
  _Atomic uint32_t issued;            // the last launch
  _Atomic uint32_t marked;            // the last launch that a progress mark follows
  _Atomic uint32_t waited;            // the last launch that a successful wait covered
  _Atomic uint32_t repeats;           // launches in a row of the same kernel from the same place
  _Atomic uint64_t last_place;
  struct Kernel *_Atomic last_kernel;
} Lane;

// A reset or destroyed context gets a new record. Records are never freed.
typedef struct Context {
  Lane lanes[MOST_STREAMS];
  atomic_uint lane_count;
  CUcontext handle;
  unsigned number; // from 1
  CUdevice device;
  unsigned sm;
  bool pageable_access, concurrent_managed_access;
  atomic_bool ended, faulted;
  atomic_int marks_state;
  _Atomic uint32_t *_Atomic marks; // one a lane, written by the GPU
  CUdeviceptr marks_on_device;
  struct Sentry *_Atomic sentry; // the guard's
} Context;

// NULL when the thread has none. Where the driver is off limits, the last answer.
Context *context_current(void);
Context *context_find(CUcontext handle);
void context_set_primary(CUdevice device, CUcontext handle);
Context *context_primary(CUdevice device);

// NULL past the limit.
Lane *context_lane(Context *context, CUstream stream, const Thread *thread);
void context_forget_stream(Context *context, CUstream stream);
