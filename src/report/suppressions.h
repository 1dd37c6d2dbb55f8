// A file of findings to hide, one a line: "host-pointer kernel:relax*".
#pragma once

#include "report/finding.h"

typedef enum SuppressionField { BY_KERNEL, BY_FUNCTION, BY_FILE, BY_MODULE } SuppressionField;

typedef struct Suppression {
  CheckId check; // CHECK_COUNT for any
  SuppressionField field;
  char *glob; // NULL for every finding of the check
  unsigned line;
  bool used;
} Suppression;

typedef struct Suppressions {
  Suppression *items;
  size_t count;
} Suppressions;

// Keeps the good lines and calls `complain` for the others. False if it complained.
bool suppressions_read(Suppressions *list, const char *path, void (*complain)(const char *line));
// Marks the lines that match as used.
bool suppressions_match(Suppressions *list, const Finding *finding);
void suppressions_free(Suppressions *list);

// Adds the narrowest line that hides this finding.
void suppression_for(Text *line, const Finding *finding);
