// Who made a call, judged quickly from its stack.
#pragma once

#include "base/stack.h"

typedef enum Caller {
  CALLER_PROGRAM,
  CALLER_LIBRARY, // a framework, or the user's own shared library
  CALLER_VENDOR,  // NVIDIA's libraries, MPI and the like, which handle their own failures
} Caller;

Caller caller_of(StackId stack);
