// The GPU has faulted: which launch did it, and whether a finding or a suspect explains that.
#pragma once

#include "check/failure.h"

// `failure` is the call that returned the status, or NULL when our own wait met it first.
void check_fault(int status, const Failure *failure);
