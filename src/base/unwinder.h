// Return addresses of the running thread, innermost first.
#pragma once

#include <stddef.h>
#include <stdint.h>

size_t unwind_quickly(uintptr_t *frames, size_t most);
// Leaves out the signal handler's own frames; the first is `pc` + 1.
size_t unwind_interrupted(uintptr_t pc, uintptr_t *frames, size_t most);
