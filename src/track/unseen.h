// Whether the process can use CUDA behind our back.
#pragma once

#include <stdbool.h>

// True when a library's driver calls bypass the hooks (it was opened with RTLD_DEEPBIND), or
// when one is loaded that writes device memory by other means. What we know of contents and
// handles then proves nothing. Slow: ask only before a finding.
bool unseen_activity_possible(void);
