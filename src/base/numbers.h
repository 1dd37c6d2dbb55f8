// Small arithmetic that every folder needs.
#pragma once

#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t min_u64(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t max_u64(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

static inline uint64_t gcd_u64(uint64_t a, uint64_t b) {
  while (b) {
    uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// A product with it has every bit of the other factor in its high bits.
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

// `hash` may start as a plain number. The value is scrambled first, so that the two cannot cancel.
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value * 0xd6e8feb86659fd93u) * GOLDEN_RATIO;
  return hash ^ (hash >> 29);
}

static inline uint64_t word_at(const void *bytes, size_t offset) {
  uint64_t word;
  memcpy(&word, (const char *)bytes + offset, sizeof word);
  return word;
}

// `text` may be NULL.
static inline uint64_t hash_text(uint64_t hash, const char *text) {
  for (; text && *text; text++) hash = hash_mix(hash, (unsigned char)*text);
  return hash;
}
