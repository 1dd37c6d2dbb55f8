// Everything that is decided about a launch before it is made.
#pragma once

#include "track/effects.h"

// Fills `writes` with what a rehearsal saw written. Returns the key of a finding that would explain
// a fault, or 0.
uint64_t check_launch(const Launch *launch, PointerShape *pointers, RehearsedWrites *writes);
