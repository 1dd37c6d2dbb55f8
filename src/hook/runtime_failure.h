// Turns a call that the runtime rejected by itself into a Failure. The driver is off limits here.
#pragma once

#include "hook/runtime_entries.h"

// `arguments` is CUPTI's struct of them, and `kernel_name` its name for a launched kernel, or NULL.
void report_runtime_failure(const RuntimeEntry *entry, const void *arguments,
                            const char *kernel_name, int status);
