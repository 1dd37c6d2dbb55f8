// Finds the structure in demangled C++, where not every bracket or space is what it seems.
#pragma once

#include <stdbool.h>

// Returns the end of the token at `at`: a word, an operator's name, a bracketed group with all
// that it holds, "->", or one character. At the end of the string returns `at`.
const char *cxx_token_end(const char *at);
bool cxx_is_operator(const char *at);

// The parts of "void ns::f<int>(int, char) const".
typedef struct CxxFunction {
  const char *name, *name_end;             // "ns::f<int>"
  const char *parameters, *parameters_end; // "int, char"; NULL when it is not a function
} CxxFunction;

CxxFunction cxx_function(const char *demangled);
