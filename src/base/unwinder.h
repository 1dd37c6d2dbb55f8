// Return addresses of the running thread, innermost first.
#pragma once

#include "base/stack.h"

#define READS_FOREIGN_FRAMES __attribute__((no_sanitize("address", "thread")))

typedef struct Frames {
  size_t count;
  uintptr_t addresses[MOST_FRAMES];
  bool has_places;
  uintptr_t places[MOST_FRAMES]; // where each address lies, in words above the first
} Frames;

// Starts at the return address `first`, which lies at `slot`; that is NULL when unknown.
void unwind_quickly(uintptr_t first, const uintptr_t *slot, Frames *frames);
// Leaves out the signal handler's own frames; the first is `pc` + 1.
void unwind_interrupted(uintptr_t pc, Frames *frames);
