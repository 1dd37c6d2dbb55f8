#include "unit.h"

#include "base/numbers.h"
#include "base/pointer_search.h"

static const SearchRanges ranges = {{0x550000000000, 0x302000000, 0x400000},
                                    {0xab0000000000, 0x1000, 0}};

static void finds_each_edge_at_each_place_and_alignment(void **state) {
  (void)state;
  const uint64_t inside[] = {0x550000000000, 0xffffffffffff, 0x302000000, 0x302000fff};
  const uint64_t outside[] = {0,           0x54ffffffffff, 0x1000000000000,
                              0x302001000, 0x400000,       UINT64_MAX};
  enum { WORDS = 200 };
  for (size_t skew = 0; skew < 8; skew++)
    for (size_t at = 0; at < WORDS; at++) {
      unsigned char bytes[8 * WORDS + 8];
      for (size_t i = 0; i < WORDS; i++)
        memcpy(bytes + skew + 8 * i, &outside[i % COUNT_OF(outside)], 8);
      assert_int_equal(pointer_search(bytes + skew, 0, WORDS, &ranges), WORDS);
      memcpy(bytes + skew + 8 * at, &inside[(at + skew) % COUNT_OF(inside)], 8);
      assert_int_equal(pointer_search(bytes + skew, 0, WORDS, &ranges), at);
      assert_int_equal(pointer_search(bytes + skew, at + 1, WORDS, &ranges), WORDS);
    }
}

static void agrees_with_the_scalar_version(void **state) {
  (void)state;
  static uint64_t words[20000];
  uint64_t random = 7;
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    random = hash_mix(random, i);
    words[i] = random >> i % 33;
  }
  for (size_t from = 0; from < COUNT_OF(words); from += 13)
    assert_int_equal(pointer_search(words, from, COUNT_OF(words), &ranges),
                     pointer_search_scalar(words, from, COUNT_OF(words), &ranges));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(finds_each_edge_at_each_place_and_alignment),
                                     cmocka_unit_test(agrees_with_the_scalar_version)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
