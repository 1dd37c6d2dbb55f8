#include "unit.h"

#include "base/host_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

static int global[1 << 16];

static void names_each_kind_of_memory(void **state) {
  (void)state;
  char *heap = malloc(16),
       *reserved = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  HostMap map = {0};
  assert_int_equal(host_map_kind(&map, (uintptr_t)heap), HOST_HEAP);
  assert_int_equal(host_map_kind(&map, (uintptr_t)__builtin_frame_address(0)), HOST_STACK);
  assert_int_equal(host_map_kind(&map, (uintptr_t)&global[60000]), HOST_GLOBAL);
  assert_int_equal(host_map_kind(&map, (uintptr_t)names_each_kind_of_memory), HOST_CODE);
  assert_int_equal(host_map_kind(&map, (uintptr_t)reserved + 5), HOST_RESERVED);
  assert_int_equal(host_map_kind(&map, 0xdeadbeefdeadbeef), HOST_UNMAPPED);
  int copy = 1;
  assert_true(host_read((uintptr_t)global, &copy, sizeof copy));
  assert_int_equal(copy, 0);
  assert_false(host_read((uintptr_t)reserved, &copy, sizeof copy));
  host_map_free(&map);
  free(heap);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(names_each_kind_of_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
