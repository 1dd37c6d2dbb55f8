// The names of logs: %p is the process id, %h the host, %q{NAME} a variable and %% a percent sign.
#pragma once

#include "base/text.h"

#include <stdbool.h>

// False when the pattern has any other % sequence.
bool log_path_expand(const char *pattern, Text *path);
// Adds a pattern that names the same files from any working directory.
void log_path_anchor(const char *pattern, Text *anchored);
