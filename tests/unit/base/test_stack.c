#include "unit.h"

#include "base/stack.h"

#include <alloca.h>
#include <execinfo.h>

#define APART __attribute__((noinline))

static volatile int side_effect; // keeps calls from becoming jumps, and twins from being merged

// Above the first frame, which is this function, the two must agree.
APART static StackId capture_and_compare(void) {
  void *expected[2 * MOST_FRAMES];
  int total = backtrace(expected, 2 * MOST_FRAMES), own = 0;
  while (expected[own] != __builtin_return_address(0)) own++;
  StackId stack = stack_capture_native();
  size_t count, wanted = (size_t)(total - own) + 1;
  const uintptr_t *frames = stack_frames(stack, &count);
  assert_int_equal(count, wanted < MOST_FRAMES ? wanted : MOST_FRAMES);
  for (size_t i = 1; i < count; i++) assert_int_equal(frames[i], (uintptr_t)expected[own + i - 1]);
  return stack;
}

APART static StackId descend(int depth, size_t padding) {
  volatile char *space = alloca(padding + 1);
  space[0] = 0;
  StackId stack = depth ? descend(depth - 1, padding) : capture_and_compare();
  side_effect += space[0];
  return stack;
}

APART static StackId left(void) {
  StackId stack = descend(2, 0);
  side_effect += 1;
  return stack;
}

APART static StackId right(void) {
  StackId stack = descend(2, 0);
  side_effect += 2;
  return stack;
}

static void callers_at_one_depth_are_told_apart(void **state) {
  (void)state;
  StackId (*volatile callers[])(void) = {left, right};
  StackId seen[10] = {0};
  for (volatile int i = 0; i < 10; i++) seen[i] = callers[i % 2]();
  assert_int_not_equal(seen[0], seen[1]);
  for (int i = 2; i < 10; i++) assert_int_equal(seen[i], seen[i % 2]);
}

// Their stacks differ in one frame, and there only in the high bits.
#define ALIGNED_TWIN(name, number)                                                                 \
  APART __attribute__((aligned(1 << 16))) static StackId name(void) {                              \
    StackId stack = descend(2, 0);                                                                 \
    side_effect += (number);                                                                       \
    return stack;                                                                                  \
  }
ALIGNED_TWIN(first_twin, 3)
ALIGNED_TWIN(second_twin, 4)

static void functions_that_are_aligned_alike_are_told_apart(void **state) {
  (void)state;
  StackId (*volatile twins[])(void) = {first_twin, second_twin};
  StackId seen[20] = {0};
  for (volatile int i = 0; i < 20; i++) seen[i] = twins[i / 19]();
  assert_int_not_equal(seen[18], seen[19]);
}

static void deep_and_padded_stacks_stay_right_when_replayed(void **state) {
  (void)state;
  for (int depth = 0; depth < 2 * MOST_FRAMES - 20; depth += 3)
    for (volatile int turn = 0; turn < 3; turn++) assert_int_not_equal(descend(depth, 0), 0);
  for (volatile int turn = 0; turn < 30; turn++)
    assert_int_not_equal(descend(2, 10000 * (size_t)(turn % 5 + 1)), 0);
}

// Each padding is another layout of one stack, and the last puts frames over 512 KB apart.
static void a_stack_is_the_same_in_every_layout(void **state) {
  (void)state;
  StackId first = 0;
  for (volatile int turn = 0; turn < 60; turn++) {
    StackId stack = descend(1, 30000 * (size_t)(turn % 12 + 1));
    if (!turn) first = stack;
    assert_int_equal(stack, first);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(callers_at_one_depth_are_told_apart),
      cmocka_unit_test(functions_that_are_aligned_alike_are_told_apart),
      cmocka_unit_test(a_stack_is_the_same_in_every_layout),
      cmocka_unit_test(deep_and_padded_stacks_stay_right_when_replayed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
