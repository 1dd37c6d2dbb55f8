// What a launch or a copy may do to memory, and so to what we know of it.
#pragma once

#include "track/copy.h"
#include "track/launch.h"

enum { MOST_REHEARSED_WRITES = 16 };

// An address in each allocation that a rehearsal saw written.
typedef struct RehearsedWrites {
  bool complete;
  size_t count;
  uint64_t addresses[MOST_REHEARSED_WRITES];
} RehearsedWrites;

bool launch_writes_indirectly(const Launch *launch);

void effects_of_launch(const Launch *launch, const RehearsedWrites *writes);
// Notes which buffers went unwritten because of `finding`.
void effects_of_failed_launch(const Launch *launch, unsigned finding);

// After the driver has accepted it.
void effects_of_copy(const Copy *copy);
// For a copy that runs at a time, or with data, that we do not know.
void effects_of_unseen_copy(const Copy *copy);
