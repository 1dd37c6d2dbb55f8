// The host's only description of a kernel is the stub that nvcc writes for it: a function named
// "__device_stub_" and the kernel's mangled name, with the kernel's parameters.
#pragma once

#include "symbolize/dies.h"

#define STUB_PREFIX "__device_stub_"

// `frames` are the addresses in this module of the launch's stack.
bool launch_stub_find(Dwarf *dwarf, const char *kernel, const uint64_t *frames, size_t frame_count,
                      Dwarf_Die *stub);
