// The driver's error log, which the cuLogs calls read.
#pragma once

#include "base/text.h"
#include "dryrun/status.h"

// Logs why a call fails, and returns `result`.
Status log_rejection(Status result, const char *format, ...) PRINTF_LIKE(2);
