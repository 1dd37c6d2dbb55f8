// The checks of launches and copies, applied to the nodes of a graph before it is replayed.
#pragma once

#include "track/graphs.h"

void check_graph(Graph *graph, const Launch *replay);
