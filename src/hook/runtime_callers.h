// Tells whether code of the user's calls the runtime. A framework or a library of NVIDIA's checks
// every status, but such code may ignore one.
#pragma once

#include <stdbool.h>

// A static runtime, ctypes and their like show only by what they ask dlsym for. True for the first
// look-up that shows one.
bool runtime_callers_note_lookup(const char *name, void *caller);
bool runtime_is_called_by_user(void);
// Whether other files had been loaded after its own by then, so that it may have run already.
bool runtime_caller_was_found_late(void);
