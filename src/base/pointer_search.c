#include "base/pointer_search.h"

#include "base/numbers.h"

#include <stdbool.h>

#if defined(__x86_64__)
#define VECTOR_TARGET __attribute__((target("avx2")))
#define VECTOR_BYTES 32
#define HAS_VECTORS __builtin_cpu_supports("avx2")
#else // NEON, which every AArch64 processor has
#define VECTOR_TARGET
#define VECTOR_BYTES 16
#define HAS_VECTORS true
#endif

typedef uint64_t Words __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef int64_t SignedWords __attribute__((vector_size(VECTOR_BYTES)));

enum { LANES = VECTOR_BYTES / 8, BLOCK_VECTORS = 16, BLOCK_WORDS = LANES * BLOCK_VECTORS };

static bool in_ranges(uint64_t word, const SearchRanges *ranges) {
  for (int r = 0; r < SEARCH_RANGES; r++)
    if (word - ranges->start[r] < ranges->size[r]) return true;
  return false;
}

size_t pointer_search_scalar(const void *bytes, size_t from, size_t words,
                             const SearchRanges *ranges) {
  while (from < words && !in_ranges(word_at(bytes, 8 * from), ranges)) from++;
  return from;
}

// AVX2 compares signed numbers only, so both sides are shifted by half the range.
VECTOR_TARGET static inline bool block_touches(const Words *block, uint64_t start, uint64_t size) {
  const uint64_t half = (uint64_t)1 << 63;
  SignedWords hits = {0};
#pragma GCC unroll 16
  for (int v = 0; v < BLOCK_VECTORS; v++)
    hits |= (SignedWords)(block[v] - (start ^ half)) < (int64_t)(size ^ half);
  int64_t any = 0;
  for (int lane = 0; lane < LANES; lane++) any |= hits[lane];
  return any;
}

// One range around all of them rules out nearly every block of floats.
VECTOR_TARGET static size_t skip_clean_blocks(const void *bytes, size_t from, size_t words,
                                              const SearchRanges *ranges) {
  uint64_t lowest = UINT64_MAX, end = 0;
  for (int r = 0; r < SEARCH_RANGES; r++) {
    if (!ranges->size[r]) continue;
    lowest = min_u64(lowest, ranges->start[r]);
    end = max_u64(end, ranges->start[r] + ranges->size[r]);
  }
  for (; from + BLOCK_WORDS <= words; from += BLOCK_WORDS) {
    const Words *block = (const Words *)((const char *)bytes + 8 * from);
    for (int line = 0; line < BLOCK_WORDS / 8; line++) // the hardware does not fetch across pages
      __builtin_prefetch((const char *)block + 4096 + 64 * line);
    if (!block_touches(block, lowest, end - lowest)) continue;
    for (int r = 0; r < SEARCH_RANGES; r++)
      if (block_touches(block, ranges->start[r], ranges->size[r])) return from;
  }
  return from;
}

size_t pointer_search(const void *bytes, size_t from, size_t words, const SearchRanges *ranges) {
  bool hit_at_once = from < words && in_ranges(word_at(bytes, 8 * from), ranges);
  if (!hit_at_once && HAS_VECTORS) from = skip_clean_blocks(bytes, from, words, ranges);
  return pointer_search_scalar(bytes, from, words, ranges);
}
