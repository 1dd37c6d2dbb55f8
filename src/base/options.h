// The settings of a run, from CUWHY_ variables.
#pragma once

#include "base/checks.h"

typedef enum ScanMode { SCAN_SAMPLED, SCAN_FULL } ScanMode;

typedef struct CheckSetting {
  bool on;
  bool severity_set; // by the user, whose choice then overrides a finding's own
  Severity severity;
} CheckSetting;

// A string is NULL when its option is not set.
typedef struct Options {
  const char *log, *json, *trace, *suppress, *cupti;
  CheckSetting checks[CHECK_COUNT];
  int exit_code; // 0 when not set
  bool halt, sync, guard, verbose;
  ScanMode scan;
} Options;

// Filled by report_open().
extern Options options;
