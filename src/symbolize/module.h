// An executable or library on disk, with its debug info, which may be in a separate file.
// All addresses are those in the file.
#pragma once

#include "base/text.h"

#include <elfutils/libdwfl.h>
#include <stdbool.h>

typedef struct Symbol {
  const char *name;
  uint64_t start, size;
  bool is_function;
} Symbol;

typedef struct Module {
  char *path;
  Text build_id;
  Dwfl_Module *dwfl;
  Elf *elf;
  GElf_Ehdr header;
  Symbol *symbols; // use module_symbols()
  size_t symbol_count;
  struct Module *next;
} Module;

// Modules stay open until the program ends. On failure returns NULL and says why in `trouble`.
Module *module_open(const char *path, const char **trouble);
// NULL when there is none.
Dwarf *module_dwarf(Module *module);
// The functions and variables, in no order.
const Symbol *module_symbols(Module *module, size_t *count);
const Symbol *module_symbol_at(Module *module, uint64_t address);

typedef struct Bytes {
  const uint8_t *at;
  size_t size;
  uint64_t address;
} Bytes;

// From `address` to the end of its section. Empty when the file lacks them, as a debug file does.
Bytes module_bytes(Module *module, uint64_t address);
// The name of the loaded section that holds `address`, or "".
const char *module_section_name(Module *module, uint64_t address);
