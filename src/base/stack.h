// Call stacks, captured in tens of nanoseconds and stored once each.
#pragma once

#include "base/python_stack.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_FRAMES = 48 };

typedef uint32_t StackId;     // 0 is the empty stack
enum { STACK_IDS = 5 << 18 }; // all are below it

// The caller's stack, with Python's. Takes no lock and allocates nothing once it has been seen before.
StackId stack_capture(void);
// Without Python's, which may be half changed where a signal arrives.
StackId stack_capture_native(void);
// Fetches what the next capture is likely to need. It is best called a while after the last one.
void stack_prefetch_next(void);
// Adds the caller's Python stack to a native one, which may be empty.
StackId stack_with_python(StackId native);
// From a signal handler: the interrupted code's stack, starting at `pc` + 1.
StackId stack_capture_interrupted(uintptr_t pc);
// Return addresses, innermost first.
const uintptr_t *stack_frames(StackId stack, size_t *count);
bool stack_has_python(StackId stack);
// NULL when it has no such part.
const PythonStack *stack_python(StackId stack);
// Its other part.
StackId stack_native(StackId stack);
bool stack_table_full(void);
bool stack_table_lacks_python(void);
