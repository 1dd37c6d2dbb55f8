// Memory pools. They keep accounts only; the memory comes from the device's heaps.
#pragma once

#include "dryrun/driver/call.h"

void pool_note_free(CUmemoryPool pool, size_t size);
