// Which device a thread uses, and the primary contexts behind them.
#pragma once

#include "dryrun/runtime/call.h"

// Leaves the thread with a usable current context: its own, or its device's primary one.
Status device_bind(void);
int device_current(void);
Status device_primary_context(int device, CUcontext *context);
Status device_read_properties(int device, struct cudaDeviceProp *properties);
