// Runs a program with the library preloaded, and prints the totals.
#pragma once

#include "base/options.h"

typedef struct Launch {
  char **command;
  Options settings;           // as the environment already has them
  const char *dry_run_device; // NULL on a real GPU
} Launch;

// Returns the exit status, or dies of the signal that killed the program.
int launch_program(const Launch *launch);
