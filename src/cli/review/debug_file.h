// Adds lines to the findings of a stripped binary.
#pragma once

#include "cli/review/review.h"

// False, after saying why, when the file cannot be used at all.
bool add_lines_from(Review *review, const char *debug_file);
