// Adds one record to a review.
#pragma once

#include "cli/review/review.h"

typedef enum Folded { FOLDED, NOT_A_RECORD, NEWER_FORMAT } Folded;

// `text` starts with the record; anything may follow it. It is changed meanwhile, then restored.
Folded fold_record(Review *review, char *text, size_t length);
