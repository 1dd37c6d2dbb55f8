// unwritten-memory: a buffer that nothing wrote is read by a kernel or copied back.
#pragma once

#include "check/analysis/access_judge.h"
#include "track/memory/knowledge.h"
#include "track/work/effects.h"

// True when the launch reads such a buffer.
bool check_unwritten_reads(const Launch *launch, const Judgement *judgement,
                           const LaunchWrites *writes);
void check_unwritten_download(const Copy *copy);

// The buffer, and then the failed call that should have written it, or else `advice`.
void detail_unwritten_buffer(Draft *draft, const Allocation *buffer, const char *advice);
bool copy_ends_on_host(const Copy *copy);
// For a copy or a memset that was given a number of elements, or the size of a pointer.
const char *advice_for_short_write(Draft *draft, const Delivery *write);
