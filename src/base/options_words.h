// The words that options, suppression files and logs have in common.
#pragma once

#include "base/checks.h"
#include "base/span.h"
#include "base/text.h"

const char *severity_name(Severity severity);
bool severity_named(Span word, Severity *severity);
bool switch_named(Span word, bool *on);
bool check_named(Span word, CheckId *check);
// Says that `word` is no check, and lists those that are.
void check_explain_unknown(Span word, Text *problem);
