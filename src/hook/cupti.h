// The second layer: CUPTI's callbacks show the failures that the runtime decides alone. CUPTI takes
// one subscriber, so this layer steps aside for any profiler.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

// Whether the layer is active.
bool cupti_start(void);

// Once CUPTI has had a subscriber, the driver tells it of each node of every replayed graph. So
// it waits while only PyTorch and its libraries call the runtime, which check every status.
extern atomic_bool cupti_is_waiting;
// Starts the waiting layer if other code has come to call the runtime. This takes the loader's locks,
// which a driver call must not: it is for a thread that holds Python's lock, or is loading the driver.
void cupti_start_if_needed(void);
// At exit, has the totals say so if such code was loaded unnoticed.
void cupti_note_missed_callers(void);

bool cupti_is_subscribe(const char *name);
void *cupti_subscribe_hook(const char *name, void *real);
