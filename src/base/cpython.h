// The frames of the calling thread in CPython. Frameworks release the interpreter's lock around
// CUDA calls, and taking it could deadlock. A thread's own frames need no lock, since they and their
// code stay as they are until it returns to them.
#pragma once

#include "base/place.h"

#include <stddef.h>

typedef struct CodePosition {
  const char *frame, *code; // the interpreter's records
  uint64_t identity; // equal for the same instruction of the same code; index by its high bits
} CodePosition;

// Fills `positions`, innermost first, and returns how many there are. 0 outside Python.
size_t cpython_positions(CodePosition *positions, size_t most);
// Tells those positions from any others, and is quicker. 0 when there are none.
uint64_t cpython_positions_hash(size_t most);
// Visits the identities of the positions, innermost first, until `visit` returns true.
void cpython_each_position(bool (*visit)(uint64_t identity, void *data), void *data);
// For a position that is still on the stack. False when it is in no code of the program's.
bool cpython_place(const CodePosition *position, Place *place);
bool cpython_is_readable(void);
// Whether the process is a CPython whose frames cuwhy cannot read.
bool cpython_is_unknown(void);
