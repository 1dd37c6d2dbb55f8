// The few x86-64 and AArch64 instructions that say whom a function calls and which addresses it
// loads. Instruction boundaries are unknown on x86-64, so a result is only a candidate: it counts
// when it turns out to be the exact address of something.
#pragma once

#include "symbolize/module.h"

typedef struct Machine {
  unsigned type;      // EM_X86_64 or EM_AARCH64
  bool fixed_address; // not position-independent
} Machine;

typedef struct Target {
  uint64_t address; // 0 when unknown
  bool is_slot;     // `address` holds the target: it is in the GOT
} Target;

// The target of the call with which `code` ends.
Target decode_last_call(Machine machine, Bytes code);
// The GOT slot that the PLT entry at the start of `code` jumps through, or 0.
uint64_t decode_plt_entry(Machine machine, Bytes code);
// The next address from `*position` on that `code` takes or loads from, or 0 at its end.
uint64_t decode_next_reference(Machine machine, Bytes code, size_t *position);
