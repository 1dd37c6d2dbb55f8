#include "track/caps.h"

#include "report/report.h"

#include <stdatomic.h>

// A healthy program's log stays empty, so those that a large one meets need --verbose.
static const struct {
  bool always_said;
  const char *what, *loss;
} limits[LIMIT_COUNT] = {
    [LIMIT_ALLOCATIONS] = {true, "live allocations", "later ones are not tracked"},
    [LIMIT_CONTENTS] = {false, "uploaded bytes", "pointers in later uploads are not followed"},
    [LIMIT_CONTEXTS] = {true, "contexts", "launches in later ones are not checked"},
    [LIMIT_GRAPHS] = {false, "graph nodes", "later graphs are not checked"},
    [LIMIT_HANDLES] = {false, "streams, events and graphs", "later ones are not checked"},
    [LIMIT_KERNELS] = {true, "kernels and modules", "later ones are not checked"},
    [LIMIT_PTX] = {false, "PTX", "later kernels are not rehearsed"},
    [LIMIT_STACKS] = {true, "call stacks", "calls from new places have no location"},
    [LIMIT_STREAMS] = {false, "live streams", "a fault on a later one names more candidates"},
    [LIMIT_THREADS] = {false, "threads that launch",
                       "a fault in a later one's launch is not named"},
};

void limit_reached(Limit limit) {
  static atomic_bool said[LIMIT_COUNT];
  if (said[limit] || atomic_exchange(&said[limit], true)) return;
  (limits[limit].always_said ? report_notice : report_verbose)(
      "the table of %s is full: %s.", limits[limit].what, limits[limit].loss);
}
