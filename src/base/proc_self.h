// What /proc/self tells of this process. Without /proc, nothing is visited.
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Mapping {
  uint64_t start, end;
  const char *rest; // of its line in /proc/self/maps, from the permissions on
} Mapping;

// In address order, until `visit` returns false.
void proc_each_mapping(bool (*visit)(const Mapping *mapping, void *data), void *data);
// Sets `path` to the absolute path of the file mapped at `address`, if there is one.
void proc_mapped_path(uintptr_t address, Text *path);
// The words of the command line, until `visit` returns false.
void proc_each_command_word(bool (*visit)(const char *word, void *data), void *data);
