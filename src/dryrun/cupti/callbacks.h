// The runtime's callbacks, by CUPTI's numbers. Generated.
#pragma once

#include <cupti.h>

extern const char *const callback_names[CUPTI_RUNTIME_TRACE_CBID_SIZE];
