#include "base/span.h"

#include <string.h>

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

Span span_of(const char *string) { return (Span){string, strlen(string)}; }

Span span_trim(Span span) {
  static const char spaces[] = " \t\r\n";
  while (span.length && is_one_of(span.start[span.length - 1], spaces)) span.length--;
  while (span.length && is_one_of(*span.start, spaces))
    span = (Span){span.start + 1, span.length - 1};
  return span;
}

Span span_cut(Span *rest, const char *separators) {
  Span piece = {rest->start, 0};
  while (piece.length < rest->length && !is_one_of(piece.start[piece.length], separators))
    piece.length++;
  size_t taken = piece.length + (piece.length < rest->length);
  *rest = (Span){rest->start + taken, rest->length - taken};
  return span_trim(piece);
}

bool span_is(Span span, const char *word) {
  if (span.length != strlen(word)) return false;
  for (size_t i = 0; i < span.length; i++) {
    char c = span.start[i];
    if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != word[i]) return false;
  }
  return true;
}

bool span_skip(Span *span, const char *prefix) {
  size_t length = strlen(prefix);
  if (span->length < length || memcmp(span->start, prefix, length) != 0) return false;
  *span = (Span){span->start + length, span->length - length};
  return true;
}

bool span_number(Span span, uint32_t most, uint32_t *number) {
  uint64_t value = 0;
  for (size_t i = 0; i < span.length; i++) {
    if (span.start[i] < '0' || span.start[i] > '9') return false;
    value = 10 * value + (uint64_t)(span.start[i] - '0');
    if (value > most) return false;
  }
  if (span.length) *number = (uint32_t)value;
  return span.length > 0;
}

const char *file_name_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}
