// aliased-output: two parameters that a kernel both writes are the same memory.
#pragma once

#include "check/evidence.h"

void check_aliased_outputs(const Launch *launch, const Evidence *evidence);
