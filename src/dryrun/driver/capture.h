// Stream capture, and the calls that break it.
#pragma once

#include "dryrun/driver/graph.h"

typedef struct Capture Capture;

// Invalidates the capture, if there is one, and returns `result`.
Status capture_fail(Capture *capture, Status result);
// Each of these invalidates the captures that forbid the call.
Status capture_check_use(CUstream stream);
Status capture_forbid_unsafe_call(void);
Status capture_forbid_in_context(CUcontext context);
Status capture_forbid_event(CUevent event);

void capture_add(CUstream stream, const Work *work);
void capture_record_event(CUstream stream, CUevent event);
Status capture_wait_for_event(CUstream stream, CUevent event);
// For a stream that is being destroyed.
void capture_abandon(CUstream stream);
