// Runs the program so that, seen from outside, the launcher behaves as the program would.
#pragma once

#include <stdbool.h>

typedef struct Outcome {
  bool started;
  int status; // the exit status, or 126 or 127 when it did not start
  int signal; // that killed it, or 0
} Outcome;

// Passes signals on until the program ends. They stay blocked afterwards.
Outcome child_run(char **command);
void die_by_signal(int number);
