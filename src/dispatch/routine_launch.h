// A launch is routine when the checks have nothing new to say of it, and it cannot order other
// work. It passes the listeners by, and is only put on record.
#pragma once

#include "track/code/routine_kernels.h"
#include "track/work/operation.h"

// These stand for PHASE_BEFORE and PHASE_SUCCEEDED of a kernel, whose `summary` may be NULL. If the
// first returns false, the launch is not routine and must be dispatched.
bool routine_launch_begin(Operation *operation, const RoutineKernel *summary);
void routine_launch_end(Operation *operation);
