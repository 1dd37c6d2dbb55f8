// The second layer: CUPTI's callbacks show the failures that the runtime decides alone. CUPTI takes
// one subscriber, so this layer steps aside for any profiler.
#pragma once

#include "base/shared_lock.h"

// The runtime call that this thread is in, when CUPTI has told us.
typedef struct RuntimeCall {
  const char *name;
  bool failure_is_handled; // at the driver
} RuntimeCall;

extern THREAD_LOCAL RuntimeCall runtime_call;

// Whether the layer is active.
bool cupti_start(void);

bool cupti_is_subscribe(const char *name);
void *cupti_subscribe_hook(const char *name, void *real);
