// Everything that is decided about a kernel's launch before it is made, in a graph or not.
#pragma once

#include "track/work/operation.h"

// Comes first for a launch that is no graph's node: gathers its arguments, and looks for one like it
// among the earlier ones. True when that leaves nothing to check and nothing to report.
bool launch_recall(Operation *operation);
// Checks what is left, and fills in the rest of `operation->launch`.
void check_launch(Operation *operation);
// After the driver has accepted it. A launch like it then needs no second look.
void launch_remember_checked(const Operation *operation);
// False when the options have every launch without PTX looked at.
bool opaque_launches_can_be_routine(void);
