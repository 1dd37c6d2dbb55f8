// What surrounds every runtime call: starting CUDA, binding a context, tracing, the last error.
#pragma once

#include "base/numbers.h"
#include "dryrun/link.h"
#include "dryrun/stop.h"
#include "runtime_calls.h"

// The driver as this call must reach it: by its per-thread twins, or not.
extern _Thread_local const Driver *driver;

// Sets the call's result when it cannot go ahead.
void call_enter(RuntimeCall *call, Need need);
cudaError_t call_leave(RuntimeCall *call, Need need);

// Loads and starts the driver, once.
Status runtime_start(void);
CUcontext runtime_current_context(void);
int runtime_driver_version(void);
bool runtime_has_read_result(void);

typedef struct DriverSlot {
  const char *name;
  int version;
  size_t offset; // in Driver
} DriverSlot;

// Generated from the uses of `driver`.
extern const DriverSlot driver_slots[];
extern const size_t driver_slot_count;
