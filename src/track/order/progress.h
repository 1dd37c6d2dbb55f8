// Which launches have finished. A mark is a write of a launch's number to pinned memory, queued
// behind it; after a fault the marks that arrived tell which launch was running.
#pragma once

#include "track/work/launch.h"

typedef enum Progress { PROGRESS_COMPLETED, PROGRESS_CANDIDATE, PROGRESS_QUEUED } Progress;

// Whether its launches each get a mark, whatever that costs. `kernel` may be NULL.
bool progress_needs_exact_marks(const Kernel *kernel);
void progress_before_launch(Launch *launch);
void progress_after_launch(Launch *launch);
Progress progress_of(const Launch *launch);
bool progress_was_waited_for(const StreamState *stream_state, uint32_t number);
// Whether this stream's launches have all finished, and another stream's may not have.
bool progress_only_others_are_busy(const Context *context, const StreamState *stream_state);

// Whether a mark of this context is still on its way, so that work is surely unfinished.
bool progress_awaits_a_mark(const Context *context);

// A mark that has been queued.
typedef struct QueuedMark {
  const _Atomic uint32_t *arrived; // NULL for none; valid until its context ends
  uint32_t number;
} QueuedMark;

// Asks the driver nothing. None when the marks cannot be relied on.
QueuedMark progress_last_mark(Context *context, CUstream stream);
bool progress_mark_has_arrived(QueuedMark mark);

// What a wait covers is fixed before it starts, since other threads launch meanwhile.
typedef struct Wait {
  StreamState *stream_states;
  unsigned count;
  uint32_t issued[MOST_STREAMS];
} Wait;

// `stream` is NULL for the whole context.
void progress_before_wait(Wait *wait, Context *context, CUstream stream, const Thread *thread);
void progress_after_wait(const Wait *wait);
