// Keeps the replay of a graph cheap: its work is redone only when memory has changed around it.
#pragma once

#include "track/graphs.h"

// Whether it is new, changed, or points to something that has been freed since the last call.
bool replay_needs_check(Graph *graph);
// `graph` is NULL when unknown.
void replay_apply_effects(Graph *graph);
