// The flags of the cuwhy program, and the one way in which they are read.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Flag {
  const char *name;
  const char *value_name; // NULL for a switch, which may still be given --name=value
  const char *help;
} Flag;

typedef struct FlagList {
  const Flag *flags;
  size_t count;
} FlagList;

// Whether a word is meant as a flag: it starts with '-', and is not "-" or "--".
bool is_flag(const char *word);
// Reads the flag at `*words` and its value, and moves past them. The value of a bare switch is
// NULL. Returns the flag's index, or -1 after saying what is wrong.
int take_flag(char ***words, FlagList list, const char **value);
