// What the oracle program writes: the inputs, then for each kernel the marks that its threads made.
#pragma once

#include <stdint.h>

enum {
  BLOCKS = 3,
  BLOCK_SIZE = 10,
  THREADS = BLOCKS * BLOCK_SIZE,
  TABLE = 8,
  MARKS = 1 << 15,
  SKIPPED = 77
};

typedef struct Inputs {
  uint32_t known[TABLE], own[THREADS][TABLE];
  uint32_t narrow;
  uint64_t wide;
} Inputs;
