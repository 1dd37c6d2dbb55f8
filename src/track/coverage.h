// The totals of a run, which give silence its meaning.
#pragma once

#include "report/report.h"

extern const char *_Atomic cupti_state; // as Coverage has it

Coverage coverage_now(void);
