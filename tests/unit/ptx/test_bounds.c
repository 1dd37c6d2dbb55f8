// Each kernel of bounds.cu is launched within its buffers, and then just past them.
#include "base/numbers.h"
#include "compiled.h"

#include <string.h>

TEST(finds_the_last_thread_that_passes) {
  uint64_t out = mock_opaque(1000 * 4);
  assert_clean(LAUNCH("up_to", line(4), line(256), out, 999));
  Outcome outcome = LAUNCH("up_to", line(4), line(256), out, 1000);
  assert_non_null(outcome.overflow);
  const Access *access = &outcome.overflow->access;
  assert_int_equal(access->address, out + 4000);
  assert_int_equal(access->size, 4);
  assert_int_equal(access->kind, ACCESS_WRITE);
  assert_int_equal(access->block[0], 3);
  assert_int_equal(access->thread[0], 232);
  assert_non_null(strstr(access->file, "bounds.cu"));
  assert_int_equal(access->line, 9);
  assert_true(outcome.result.complete);
  assert_overflow(LAUNCH("up_to", line(100000), line(256), out, 1000), out + 4000);
}

TEST(finds_the_first_thread_past_the_end) {
  uint64_t out = mock_opaque(1000);
  assert_overflow(LAUNCH("up_to", line(4), line(256), out, 999), out + 1000);
}

TEST(reaches_the_last_turn_of_a_grid_stride_loop) {
  size_t n = 50000017;
  uint64_t out = mock_opaque(n * 4);
  assert_clean(LAUNCH("grid_stride", line(40), line(128), out, n));
  assert_overflow(LAUNCH("grid_stride", line(40), line(128), out, n + 1), out + n * 4);
  assert_clean(LAUNCH("grid_stride_int", line(40), line(128), out, n - 1));
  assert_overflow(LAUNCH("grid_stride_int", line(40), line(128), out, n), out + n * 4);
}

TEST(finds_the_corner_of_an_image) {
  uint64_t out = mock_opaque(100 * 70 * 4), end = out + 100 * 70 * 4;
  assert_clean(LAUNCH("image", plane(7, 5), plane(16, 16), out, 100, 99, 69));
  assert_overflow(LAUNCH("image", plane(7, 5), plane(16, 16), out, 100, 100, 69), end);
  assert_overflow(LAUNCH("image", plane(7, 5), plane(16, 16), out, 100, 99, 70), end);
}

TEST(finds_the_corner_of_a_volume) {
  uint64_t out = mock_opaque(30 * 30 * 30 * 4);
  Dimensions grid = {4, 4, 8}, block = {8, 8, 4};
  assert_clean(LAUNCH("volume", grid, block, out, 30, 30));
  assert_non_null(LAUNCH("volume", grid, block, out, 30, 31).overflow);
}

TEST(finds_both_halos_of_a_stencil) {
  uint64_t out = mock_opaque(4000), in = mock_opaque(4000);
  assert_clean(LAUNCH("stencil", line(4), line(256), out, in, 2, 998));
  assert_overflow(LAUNCH("stencil", line(4), line(256), out, in, 1, 998), in - 4);
  assert_overflow(LAUNCH("stencil", line(4), line(256), out, in, 2, 999), in + 4000);
}

TEST(finds_the_first_lane_of_the_last_warp) {
  uint64_t out = mock_opaque(21 * 4);
  assert_clean(LAUNCH("warp_rows", line(3), line(256), out, 20));
  assert_overflow(LAUNCH("warp_rows", line(3), line(256), out, 21), out + 21 * 4);
}

TEST(skips_to_the_end_of_a_falling_loop) {
  uint64_t in = mock_opaque(4000000), out = mock_opaque(4);
  assert_clean(LAUNCH_ONE("count_down", in, out, 999999, 0));
  assert_overflow(LAUNCH_ONE("count_down", in, out, 999999, -1), in - 4);
}

TEST(skips_to_the_end_of_a_pointer_loop) {
  uint64_t begin = mock_opaque(4000000), end = begin + 4000000;
  assert_clean(LAUNCH_ONE("between", begin, end));
  assert_overflow(LAUNCH_ONE("between", begin, end + 4), end);
}

TEST(gets_through_a_tiled_product) {
  size_t n = 1000, bytes = n * n * 4;
  uint64_t a = mock_opaque(bytes), b = mock_opaque(bytes), c = mock_opaque(bytes),
           small = mock_opaque(bytes - 4);
  assert_clean(LAUNCH("multiply", plane(63, 63), plane(16, 16), a, b, c, n));
  assert_overflow(LAUNCH("multiply", plane(63, 63), plane(16, 16), a, b, small, n),
                  small + bytes - 4);
}

TEST(skips_nested_loops) {
  size_t bytes = 201 * 201 * 201 * 4;
  uint64_t out = mock_opaque(bytes), small = mock_opaque(bytes - 4);
  assert_clean(LAUNCH_ONE("three_loops", out, 201));
  assert_overflow(LAUNCH_ONE("three_loops", small, 201), small + bytes - 4);
}

TEST(keeps_a_counter_through_float_branches_and_calls) {
  size_t n = 147, bytes = n * n * 4;
  uint64_t x = mock_opaque(n * 4), out = mock_opaque(bytes), large = mock_opaque(bytes + 4);
  assert_clean(LAUNCH("after_float_loop", plane(n, n), line(1), x, large, n));
  assert_overflow(LAUNCH("after_float_loop", plane(n, n), line(1), x, out, n), out + bytes);
}

TEST(is_certain_again_after_a_loop_of_unknown_length) {
  uint64_t out = mock_opaque(40);
  assert_overflow(LAUNCH_ONE("after_unknown_loop", out, 10), out + 40);
}

TEST(does_not_skip_past_a_break) {
  uint64_t in = mock_opaque(40), out = mock_opaque(4 * 4999);
  Outcome outcome = LAUNCH_ONE("until_found", in, out, 1000000);
  assert_clean(outcome);
  assert_false(seen_through(outcome, out, true)->access.exact);
  assert_clean(LAUNCH_ONE("breaks_on_remainder", out, 1000000, 5000));
}

TEST(forgets_a_counter_that_only_some_turns_advance) {
  uint64_t in = mock_opaque(400000), out = mock_opaque(4);
  Outcome outcome = LAUNCH_ONE("compacts", in, out, 100000);
  assert_clean(outcome);
  assert_false(seen_through(outcome, out, true)->access.exact);
}

TEST(follows_sparse_rows) {
  enum { ROWS = 500 };
  Buffer *starts = mock_buffer((ROWS + 1) * 4), *columns = mock_buffer(ROWS * 4 * 4);
  int *start = starts->bytes, *column = columns->bytes;
  for (int row = 0; row < ROWS; row++) start[row + 1] = start[row] + 1 + row % 7;
  for (int k = 0; k < ROWS * 4; k++) column[k] = k * 13 % ROWS;
  uint64_t x = mock_opaque(ROWS * 4), y = mock_opaque(ROWS * 4);
  assert_clean(
      LAUNCH("sparse_rows", line(4), line(128), starts->address, columns->address, x, y, ROWS));
  column[start[300] + 5] = ROWS;
  assert_overflow(
      LAUNCH("sparse_rows", line(4), line(128), starts->address, columns->address, x, y, ROWS),
      x + ROWS * 4);
}

TEST(finds_one_bad_index_in_a_list) {
  Buffer *list = mock_buffer(4000 * 4);
  uint64_t out = mock_opaque(40);
  ((int *)list->bytes)[2777] = -1;
  assert_clean(LAUNCH("scatter", line(16), line(256), list->address, out, 2777));
  assert_overflow(LAUNCH("scatter", line(16), line(256), list->address, out, 4000), out - 4);
  list->knowledge = KNOWN_ONCE;
  assert_clean(LAUNCH("scatter", line(16), line(256), list->address, out, 4000));
}

TEST(understands_cooperative_groups) {
  uint64_t out = mock_opaque(8 * 4 * 4);
  assert_clean(LAUNCH("in_groups", line(8), line(128), out));
  assert_overflow(LAUNCH("in_groups", line(9), line(128), out), out + 8 * 4 * 4);
}

int main(int count, char **paths) {
  const struct CMUnitTest tests[] = {
      COMPILED_TEST(finds_the_last_thread_that_passes),
      COMPILED_TEST(finds_the_first_thread_past_the_end),
      COMPILED_TEST(reaches_the_last_turn_of_a_grid_stride_loop),
      COMPILED_TEST(finds_the_corner_of_an_image),
      COMPILED_TEST(finds_the_corner_of_a_volume),
      COMPILED_TEST(finds_both_halos_of_a_stencil),
      COMPILED_TEST(finds_the_first_lane_of_the_last_warp),
      COMPILED_TEST(skips_to_the_end_of_a_falling_loop),
      COMPILED_TEST(skips_to_the_end_of_a_pointer_loop),
      COMPILED_TEST(gets_through_a_tiled_product),
      COMPILED_TEST(skips_nested_loops),
      COMPILED_TEST(keeps_a_counter_through_float_branches_and_calls),
      COMPILED_TEST(is_certain_again_after_a_loop_of_unknown_length),
      COMPILED_TEST(does_not_skip_past_a_break),
      COMPILED_TEST(forgets_a_counter_that_only_some_turns_advance),
      COMPILED_TEST(follows_sparse_rows),
      COMPILED_TEST(finds_one_bad_index_in_a_list),
      COMPILED_TEST(understands_cooperative_groups),
  };
  return run_for_each_build(count, paths, tests, COUNT_OF(tests));
}
