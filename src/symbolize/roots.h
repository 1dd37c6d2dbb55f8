// Finds the kernel parameter or device variable where the way to a member starts.
#pragma once

#include "symbolize/dies.h"
#include "symbolize/module.h"

typedef struct Root {
  Dwarf_Die holder;           // its DW_AT_type is the root's type
  bool is_reference;          // though the type is a pointer
  const char *parameter_name; // may be NULL
} Root;

// `frames` are the addresses in this module of the launch's stack. The module must have DWARF.
bool root_of_parameter(Module *module, const char *kernel, unsigned index, const uint64_t *frames,
                       size_t frame_count, Root *root);
bool root_of_variable(Module *module, const char *variable, const uint64_t *frames,
                      size_t frame_count, Root *root);
