// copy-direction, copy-bounds, and freed-pointer for copies and memsets.
#pragma once

#include "check/draft.h"
#include "track/copy.h"

// Each returns false when it finds nothing wrong.
bool explain_copy(Draft *draft, const Copy *copy);
// The driver crashed at `address`, which may be the end of a host buffer.
bool explain_copy_crash(Draft *draft, const Copy *copy, uint64_t address);
bool explain_freed_end(Draft *draft, const Copy *copy);

// The driver lets device memory pass for host memory, but not pageable memory for device memory.
bool copy_kind_may_be_accepted(const Copy *copy);
// For a copy that the driver has accepted.
void check_accepted_copy(const Copy *copy);
// A hint when `asked` is `there` times an element's size, or NULL.
const char *element_size_hint(Draft *draft, uint64_t asked, uint64_t there);
