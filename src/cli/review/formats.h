// The outputs of a concluded review.
#pragma once

#include "cli/review/review.h"

#define ECHO_EXPLANATION                                                                           \
  "These came later, in other ranks, and may only be echoes of the first error"

void format_text(Text *output, const Review *review);
void format_sarif(Text *output, const Review *review);
void format_html(Text *output, const Review *review);
void format_suppressions(Text *output, const Review *review);
