// How the cuwhy program speaks of its own trouble.
#pragma once

#include "base/text.h"

enum {
  STATUS_ERRORS_FOUND = 1,
  STATUS_USAGE = 2,
  STATUS_CANNOT_CHECK = 125,
  STATUS_CANNOT_EXECUTE = 126,
  STATUS_NOT_FOUND = 127,
};

// One line on stderr, after "cuwhy: ", with control characters spelled out.
void say(const char *format, ...) PRINTF_LIKE(1);
void complain(const char *line);
// Returns `memory`, or ends the program if it is NULL.
void *must_have(void *memory) __attribute__((returns_nonnull));
