// Finds the words of a buffer that lie in any of a few address ranges.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SEARCH_RANGES = 3 };

typedef struct SearchRanges {
  uint64_t start[SEARCH_RANGES], size[SEARCH_RANGES];
} SearchRanges;

// The index of the first such 8-byte word from `from` on, or `words`. Any alignment will do.
size_t pointer_search(const void *bytes, size_t from, size_t words, const SearchRanges *ranges);
size_t pointer_search_scalar(const void *bytes, size_t from, size_t words,
                             const SearchRanges *ranges);
