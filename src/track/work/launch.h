// One launch of a kernel or a graph, and the log of each thread's recent ones.
#pragma once

#include "track/code/kernels.h"
#include "track/process/contexts.h"
#include "track/work/captures.h"

enum { EVERY_USE = USE_READ | USE_WRITE | USE_ESCAPES };

typedef struct Launch {
  Kernel *kernel;    // NULL for a graph, and for a kernel that the driver would not name
  CUgraphExec graph; // of a graph launch, and of the kernels inside it
  LaunchShape shape; // without arguments when their layout is unknown
  CUstream stream;
  Context *context;
  CallSite site;
  CaptureSpan capture; // of a graph's kernel
  StackId entered;     // where a graph's kernel entered it
  bool cooperative, overlaps_previous;
  bool needs_exact_marks; // its kernel is new or traced
  bool is_instrumented;   // all of its kernels are
  uint32_t ticket;        // that its samples carry
  uint32_t node_number;   // of a graph's kernel, from 1, each after those that it depends on
  uint64_t generation;    // of the allocation map
  uint64_t number;        // among its thread's launches
  StreamState *stream_state;
  uint32_t number_in_stream, mark_before;
  uint64_t finding_key; // of a finding about this very launch that would explain a fault, or 0
} Launch;

// The call that named the kernel. For a graph's kernel that is not the replay, if it is known.
static inline StackId launch_caller(const Launch *launch) {
  return launch->entered ? launch->entered : launch->site.stack;
}

// Lays the arguments out in `buffer`, from either form that the driver takes.
void launch_gather_arguments(Launch *launch, void **parameters, void **extra,
                             unsigned char *buffer);
// The USE_ bits of the argument word at byte `offset`; all of them without PTX.
unsigned launch_word_use(const Launch *launch, size_t offset);
// Sets the signature of a kernel with PTX. `pointers` covers the place, the pointers and what is
// known of memory.
void launch_sign(const Launch *launch, SeenLaunch *seen);

// Fetches the next place in the log, while the driver works on the launch.
void launch_log_prefetch(const Thread *thread, const Launch *launch);
void launch_log_add(Thread *thread, const Launch *launch);
// For a finding that came after the launch. For a graph's kernel it marks every replay.
void launch_log_note_finding(const Launch *launch, uint64_t key);
// Drops the launches whose kernel or context is gone.
void launch_log_forget_gone(Thread *thread);

// Copies of the logged launches of every thread, each thread's oldest first.
typedef struct LaunchHistory {
  Launch *launches;
  size_t count;
} LaunchHistory;

LaunchHistory launch_history(void);
void launch_history_free(LaunchHistory *history);
