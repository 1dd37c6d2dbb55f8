// The text of --help.
#pragma once

#include "cli/arguments.h"

void print_help(const char *usage, FlagList list);
// The checks and their defaults.
void print_checks(void);
