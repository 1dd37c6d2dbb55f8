// Finds the records in files, whatever else has been written between them.
#pragma once

#include "cli/review/review.h"

// Each path is a file, a folder or "-". Damage costs one warning in all. False, after saying why,
// when a path cannot be read or there is no record.
bool read_logs(Review *review, const char *const *paths, size_t count);
