// Arrays and the formats of their elements.
#pragma once

#include "dryrun/runtime/call.h"

Status array_element_bytes(cudaArray_const_t array, size_t *bytes);
