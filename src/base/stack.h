// Call stacks, captured in tens of nanoseconds and stored once each.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_FRAMES = 48 };

typedef uint32_t StackId; // 0 is the empty stack

// The caller's stack. Takes no lock and allocates nothing once it has been seen before.
StackId stack_capture(void);
// From a signal handler: the interrupted code's stack, starting at `pc` + 1.
StackId stack_capture_interrupted(uintptr_t pc);
// Return addresses, innermost first.
const uintptr_t *stack_frames(StackId stack, size_t *count);
bool stack_table_full(void);
