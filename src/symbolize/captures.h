// On the host, nvcc replaces an extended lambda by a wrapper whose members f1, f2... are its captures.
#pragma once

#include "symbolize/types.h"

typedef struct Capture {
  unsigned number;  // from 1; 0 when the member is no capture
  const char *name; // "this", a variable's name, or NULL
} Capture;

Capture capture_of(Dwarf *dwarf, Dwarf_Die *holder, Dwarf_Die *member);
