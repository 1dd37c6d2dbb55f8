// Each thread's summaries of the kernels without PTX that it launches often. A kernel's own records
// lie on several pages, which a framework has pushed out of the caches by its next launch.
#pragma once

#include "base/inlining.h"
#include "track/code/kernels.h"

enum { MOST_SUMMARIZED_PARAMETERS = 22 };

typedef struct RoutineKernel {
  _Alignas(CACHE_LINE_BYTES) void *handle;
  Kernel *kernel;
  uint16_t argument_bytes;
  bool logs_arguments;
  uint8_t parameter_count;
  struct {
    uint8_t offset, last_byte;
  } parameters[MOST_SUMMARIZED_PARAMETERS];
} RoutineKernel;

// Sets `*kernel` as kernel_for_launch does. Returns its summary, or NULL when its launches need more.
const RoutineKernel *routine_kernel_find(Thread *thread, void *handle, const Context *context,
                                         Kernel **kernel);
// Lays out the arguments that are logged. False when one is missing.
bool routine_kernel_gather(const RoutineKernel *summary, void **parameters, unsigned char *buffer);
