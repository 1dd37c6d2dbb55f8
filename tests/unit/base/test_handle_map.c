#include "unit.h"

#include "base/handle_map.h"

static void a_full_map_refuses_new_keys_and_keeps_old_ones(void **state) {
  (void)state;
  static HandleSlot slots[64];
  HandleMap map = {.slots = slots, .capacity = 64};
  assert_false(handle_map_put(&map, 0, 1));
  for (uint64_t key = 1; key <= 40; key++)
    assert_int_equal(handle_map_put(&map, key << 12, key), key <= 32);
  assert_true(handle_map_put(&map, 5 << 12, 99));
  for (uint64_t key = 1; key <= 40; key++)
    assert_int_equal(handle_map_get(&map, key << 12), key == 5 ? 99 : key <= 32 ? key : 0);
}

static void removed_keys_make_room_and_hide_no_others(void **state) {
  (void)state;
  enum { LIVE = 30 };
  static HandleSlot slots[64];
  HandleMap map = {.slots = slots, .capacity = 64};
  for (uint64_t key = 1; key < 20000; key++) {
    assert_true(handle_map_put(&map, key << 4, key));
    if (key <= LIVE) continue;
    handle_map_remove(&map, (key - LIVE) << 4, key); // not its value
    assert_int_equal(handle_map_get(&map, (key - LIVE) << 4), key - LIVE);
    assert_true(handle_map_put(&map, (key - LIVE) << 4, 0));
    for (uint64_t other = key - LIVE; other <= key; other++)
      assert_int_equal(handle_map_get(&map, other << 4), other == key - LIVE ? 0 : other);
  }
  assert_int_equal(map.used, LIVE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_full_map_refuses_new_keys_and_keeps_old_ones),
      cmocka_unit_test(removed_keys_make_room_and_hide_no_others)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
