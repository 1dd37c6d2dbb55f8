// Hands each operation to the listeners that the options turn on.
#pragma once

#include "dispatch/listener.h"

// Once, when the options have been read.
void dispatch_open(void);
void dispatch(Operation *operation, OperationPhase phase);
// False when some listener must get every launch.
bool dispatch_allows_routine(void);
// Whether order_has_unseen_wait() can be trusted.
bool dispatch_notes_unseen_waits(void);
// Takes a graph's node through PHASE_BEFORE and PHASE_SUCCEEDED.
void dispatch_node(Operation *node);
void dispatch_poll(void);
// Has the listeners give back what they hold of the driver's memory, if `address` is 0 or among it. True when any did.
bool dispatch_release_memory(uint64_t address);
