// PyTorch copies and clears its tensors between its kernels. Amid routine launches without PTX, such
// a copy is routine too: it counts as a write of unknown bytes, and passes the listeners by.
#pragma once

#include "track/work/operation.h"

// Whether the copy is worth an attempt. Its stream is then asked for its context.
bool routine_copy_is_possible(const Operation *operation);
// These stand for PHASE_BEFORE and PHASE_SUCCEEDED. If the first returns false, the copy is not
// routine and must be dispatched.
bool routine_copy_begin(const Operation *operation);
void routine_copy_end(Operation *operation);
