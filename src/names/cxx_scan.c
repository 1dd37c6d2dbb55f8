#include "names/cxx_scan.h"

#include "names/pattern.h"

static const char OPERATOR[] = "operator";

static const char *word_end(const char *at) {
  while (is_word_character(*at)) at++;
  return at;
}

bool cxx_is_operator(const char *at) {
  return starts_with(at, OPERATOR) && !is_word_character(at[strlen(OPERATOR)]);
}

static const char *operator_end(const char *at) {
  at += strlen(OPERATOR);
  if (starts_with(at, "()") || starts_with(at, "[]")) return at + 2;
  if (*at == ' ') return at + strcspn(at, "(<"); // "new[]", or a conversion
  at += strspn(at, "+-*/%^&|~!=<>,");
  return starts_with(at, " <") ? at + 1 : at; // "operator< <int>"
}

// Angle brackets do not count inside other brackets, where they may be comparisons.
static const char *bracket_end(const char *at) {
  for (size_t depth = 0; *at; at++) {
    if (strchr("([{", *at)) depth++;
    if (strchr(")]}", *at) && --depth == 0) return at + 1;
  }
  return at;
}

static const char *simple_token_end(const char *at) {
  if (!*at) return at;
  if (cxx_is_operator(at)) return operator_end(at);
  if (is_word_character(*at)) return word_end(at);
  if (strchr("([{", *at)) return bracket_end(at);
  return at + (starts_with(at, "->") ? 2 : 1);
}

// The demangler prints a comparison as "(a)<(b)", and a shift as "(a)<<(b)".
static bool is_less_than(const char *at) {
  return (at[-1] == ')' && at[strspn(at, "<=")] == '(') || (at[-1] == '<' && at[1] == '(');
}

const char *cxx_token_end(const char *at) {
  if (*at != '<') return simple_token_end(at);
  size_t depth = 1;
  for (at++; *at && depth; at = simple_token_end(at)) {
    if (*at == '<' && !is_less_than(at)) depth++;
    if (*at == '>') depth--;
  }
  return at;
}

static const char *after_qualifiers(const char *at) {
  static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
  for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; i++)
    if (starts_with(at, qualifiers[i])) at += strlen(qualifiers[i]);
  return at;
}

CxxFunction cxx_function(const char *demangled) {
  CxxFunction function = {.name = demangled};
  const char *at = demangled;
  while (*at) {
    const char *end = cxx_token_end(at);
    if (*at == ' ') function.name = end; // what came before is the return type
    if (*at == '(' && at > function.name && end[-1] == ')') {
      const char *next = after_qualifiers(end);
      if (!starts_with(next, "::")) { // else it encloses a local name
        function.parameters = at + 1;
        function.parameters_end = end - 1;
        break;
      }
      end = next;
    }
    at = end;
  }
  function.name_end = at;
  return function;
}
