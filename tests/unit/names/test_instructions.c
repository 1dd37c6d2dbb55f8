#include "unit.h"

#include "symbolize/instructions.h"

static const Machine X86 = {EM_X86_64, false}, X86_FIXED = {EM_X86_64, true};
static const Machine ARM = {EM_AARCH64, false};

enum { START = 0x10000 };
#define BYTES(text) ((Bytes){(const uint8_t *)(text), sizeof(text) - 1, START})
#define WORDS(...)                                                                                 \
  ((Bytes){(const uint8_t *)(uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}), START})

static uint64_t first_reference(Machine machine, Bytes code) {
  size_t position = 0;
  return decode_next_reference(machine, code, &position);
}

static void calls_give_their_target(void **state) {
  (void)state;
  assert_int_equal(decode_last_call(X86, BYTES("\x90\xe8\xf0\xff\xff\xff")).address, START - 10);
  assert_true(decode_last_call(X86, BYTES("\xff\x15\x10\0\0\0")).is_slot);
  assert_int_equal(decode_last_call(X86, BYTES("\xff\xd0")).address, 0);          // call *%rax
  assert_int_equal(decode_last_call(ARM, WORDS(0x97fffffc)).address, START - 16); // bl .-16
  assert_int_equal(decode_last_call(ARM, WORDS(0xd63f0000)).address, 0);          // blr x0
}

static void plt_entries_give_their_slot(void **state) {
  (void)state;
  assert_int_equal(decode_plt_entry(X86, BYTES("\xff\x25\x10\0\0\0")), START + 0x16);
  assert_int_equal(decode_plt_entry(X86, BYTES("\xf3\x0f\x1e\xfa\xf2\xff\x25\x10\0\0\0")),
                   START + 0x1b);
  assert_int_equal(decode_plt_entry(X86, BYTES("\x55\x48\x89\xe5")), 0);
  // adrp x16, .+0x1000; ldr x17, [x16, #24]; then the same after bti c
  assert_int_equal(decode_plt_entry(ARM, WORDS(0xb0000010, 0xf9400e11)), START + 0x1018);
  assert_int_equal(decode_plt_entry(ARM, WORDS(0xd503245f, 0xb0000010, 0xf9400e11)),
                   START + 0x1018);
}

static void loaded_addresses_are_found(void **state) {
  (void)state;
  assert_int_equal(first_reference(X86, BYTES("\x48\x8d\x35\x10\0\0\0")), START + 0x17); // lea
  assert_int_equal(first_reference(X86_FIXED, BYTES("\xbe\x00\x10\x40\x00")), 0x401000); // mov
  assert_int_equal(first_reference(X86, BYTES("\xbe\x00\x10\x40\x00")), 0);
  // adrp x1, .-0x1000; adrp x2, .; add x1, x1, #0x20
  assert_int_equal(first_reference(ARM, WORDS(0xf0ffffe1, 0x90000002, 0x91008021)), START - 0xfe0);
  assert_int_equal(first_reference(ARM, WORDS(0x91008021)), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(calls_give_their_target),
      cmocka_unit_test(plt_entries_give_their_slot),
      cmocka_unit_test(loaded_addresses_are_found),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
