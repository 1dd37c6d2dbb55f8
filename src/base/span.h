// A piece of a string, for reading what people type. Only ASCII has case here, in any locale.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Span {
  const char *start;
  size_t length;
} Span;

// The arguments of "%.*s".
#define SPAN_ARGUMENTS(span) (int)(span).length, (span).start

Span span_of(const char *string);
Span span_trim(Span span);
// Takes what precedes the first of `separators`, trimmed, and leaves what follows in `rest`.
Span span_cut(Span *rest, const char *separators);
// Compares with a lower-case word, ignoring letter case.
bool span_is(Span span, const char *word);
// Removes `prefix` if the span starts with exactly that.
bool span_skip(Span *span, const char *prefix);
// Decimal digits only, up to `most`.
bool span_number(Span span, uint32_t most, uint32_t *number);

// What follows the last slash.
const char *file_name_of(const char *path);
