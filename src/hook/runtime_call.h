// Follows a call of the runtime, so that one which it rejects by itself becomes a Failure.
#pragma once

#include "base/shared_lock.h"
#include "hook/runtime_entries.h"

// The runtime call that this thread is in, if it is known.
typedef struct RuntimeCall {
  const char *name;
  bool failure_is_handled; // at the driver
} RuntimeCall;

extern THREAD_LOCAL RuntimeCall runtime_call;

void runtime_call_begin(const RuntimeEntry *entry);
// `arguments` is CUPTI's struct of them, and `kernel_name` its name for a launched kernel, or NULL.
void runtime_call_end(const RuntimeEntry *entry, const void *arguments, const char *kernel_name,
                      int status);
