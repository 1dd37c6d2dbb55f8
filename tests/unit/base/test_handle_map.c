#include "unit.h"

#include "base/handle_map.h"

static void a_full_map_refuses_new_keys_and_keeps_old_ones(void **state) {
  (void)state;
  static HandleSlot slots[64];
  HandleMap map = {slots, 64, 0};
  assert_false(handle_map_put(&map, 0, 1));
  for (uint64_t key = 1; key <= 40; key++)
    assert_int_equal(handle_map_put(&map, key << 12, key), key <= 32);
  assert_true(handle_map_put(&map, 5 << 12, 99));
  for (uint64_t key = 1; key <= 40; key++)
    assert_int_equal(handle_map_get(&map, key << 12), key == 5 ? 99 : key <= 32 ? key : 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_full_map_refuses_new_keys_and_keeps_old_ones)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
