// Lines of the user's source files.
#pragma once

#include "base/text.h"

#include <stdbool.h>

// Adds line `number` (from 1) with tabs as spaces, cut short if it is very long.
// False when there is no such regular file or line.
bool source_line(const char *path, unsigned number, Text *line);
