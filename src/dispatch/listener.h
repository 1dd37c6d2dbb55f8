// A part of cuwhy that takes an interest in operations. It knows no entry point and no other
// listener.
#pragma once

#include "track/work/operation.h"

typedef enum OperationPhase {
  PHASE_BEFORE,    // the driver has not seen it
  PHASE_SUCCEEDED, // the driver has accepted it, and not into a capture
  PHASE_FAILED,    // undoes PHASE_BEFORE, ahead of the failure's report
  PHASE_REPORTED,  // after that report
  PHASE_COUNT
} OperationPhase;

typedef void ListenerStep(Operation *operation);

typedef struct Listener {
  const bool *option; // that turns it on; NULL when it is always on
  bool takes_nodes;   // besides the launch of a graph, it gets the nodes
  bool has_routine;   // routine_launch.c does for it what such a launch needs
  ListenerStep *steps[OPERATION_KIND_COUNT][PHASE_COUNT]; // any may be NULL
  void (*poll)(void);                                     // after each call, and at exit
  bool (*release_memory)(uint64_t address);               // see dispatch_release_memory
} Listener;

extern const Listener order_listener, check_listener, graph_listener, contents_listener,
    race_listener, free_listener, marks_listener, node_marks_listener, zones_listener,
    deep_listener, sync_listener, postmortem_listener;

// The race listener's step after a launch, which a routine one needs too.
void race_check_kernel(const Operation *operation);
