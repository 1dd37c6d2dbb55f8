#include "names/pattern.h"

static bool character_matches(char c, char wanted) {
  if (wanted == '^') return is_upper(c);
  if (wanted == '#') return is_digit(c);
  return c == wanted;
}

bool matches(const char *text, const char *pattern) {
  if (!text) return false;
  const char *after_star = NULL, *retry = NULL;
  while (*text) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = text;
    } else if (character_matches(*text, *pattern)) {
      text++;
      pattern++;
    } else if (after_star) {
      pattern = after_star;
      text = ++retry;
    } else {
      return false;
    }
  }
  return pattern[strspn(pattern, "*")] == '\0';
}

bool matches_any(const char *text, const char *const *patterns) {
  for (; *patterns; patterns++)
    if (matches(text, *patterns)) return true;
  return false;
}
