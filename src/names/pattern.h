// Matching names against small tables. Unlike fnmatch and ctype, this ignores the locale.
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static inline bool is_word_character(char c) {
  return is_digit(c) || is_upper(c) || (c >= 'a' && c <= 'z') || c == '_' || c == '$' || (c & 0x80);
}

static inline bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// In a pattern `*` is any text, `^` a capital letter and `#` a digit. NULL matches nothing.
bool matches(const char *text, const char *pattern);
// `patterns` ends with NULL.
bool matches_any(const char *text, const char *const *patterns);
