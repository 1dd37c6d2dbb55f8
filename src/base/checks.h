// The public ids and default severities of the checks.
#pragma once

#include <stdbool.h>

typedef enum Severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef enum CheckId {
#define CHECK(symbol, ...) CHECK_##symbol,
#include "base/checks.def"
#undef CHECK
  CHECK_COUNT
} CheckId;

typedef struct CheckInfo {
  const char *id;
  Severity severity;
  bool on_by_default;
  const char *meaning;
} CheckInfo;

extern const CheckInfo check_info[CHECK_COUNT];
