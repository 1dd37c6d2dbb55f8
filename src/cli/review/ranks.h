// Writes a set of ranks as "rank 2" or "ranks 0-1, 3-6". A zeroed list is empty.
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct RankList {
  Text text; // the runs before the open one
  int first, last;
  uint64_t count, runs, left_out;
} RankList;

// In ascending order; repeats are ignored.
void ranks_add(RankList *list, int first, int last);
// Adds the phrase to `text`, and leaves the list empty.
void ranks_finish(RankList *list, Text *text);
