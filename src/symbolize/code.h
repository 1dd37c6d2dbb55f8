// What a module's machine code says, even when it has no symbols.
#pragma once

#include "symbolize/instructions.h"

Machine code_machine(const Module *module);
// The code of the function that holds `address`, from the unwind table. Empty when unknown.
Bytes code_function_at(Module *module, uint64_t address);
bool code_takes_address(Module *module, Bytes function, uint64_t address);

typedef struct Callee {
  const char *symbol; // may be NULL
  uint64_t address;   // 0 when unknown or in another module
} Callee;

// The function named by the call instruction whose last byte is at `address`.
Callee code_callee(Module *module, uint64_t address);
