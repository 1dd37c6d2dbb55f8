#include "unit.h"

#include "names/wire.h"

#include <sys/socket.h>
#include <unistd.h>

static int ends[2];
static Message sent, received;

static int connect_ends(void **state) {
  (void)state;
  return socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
}

static int clean_up(void **state) {
  (void)state;
  message_free(&sent);
  message_free(&received);
  close(ends[0]);
  return close(ends[1]);
}

static void fields_arrive_as_they_were(void **state) {
  (void)state;
  message_add(&sent, "a b\tc\nd");
  message_add(&sent, NULL);
  message_add_number(&sent, (uint64_t)-16);
  assert_int_equal(message_send(ends[0], &sent, WIRE_NO_TIMEOUT), TRANSFER_DONE);
  assert_int_equal(message_receive(ends[1], &received, WIRE_NO_TIMEOUT), TRANSFER_DONE);
  assert_string_equal(message_next(&received), "a b\tc\nd");
  assert_string_equal(message_next(&received), "");
  assert_int_equal((int64_t)message_next_number(&received), -16);
  assert_false(message_has_more(&received));
  assert_string_equal(message_next(&received), "");
}

static void a_closed_peer_raises_no_signal(void **state) {
  (void)state;
  shutdown(ends[1], SHUT_RDWR);
  assert_int_equal(message_send(ends[0], &sent, WIRE_NO_TIMEOUT), TRANSFER_FAILED);
  assert_int_equal(message_receive(ends[0], &received, WIRE_NO_TIMEOUT), TRANSFER_FAILED);
}

static void half_a_message_times_out(void **state) {
  (void)state;
  assert_int_equal(write(ends[0], &(uint32_t){8}, 4), 4);
  assert_int_equal(message_receive(ends[1], &received, 1), TRANSFER_TIMED_OUT);
}

static void an_oversized_message_is_refused(void **state) {
  (void)state;
  assert_int_equal(write(ends[0], &(uint32_t){WIRE_MOST_BYTES + 1}, 4), 4);
  assert_int_equal(message_receive(ends[1], &received, WIRE_NO_TIMEOUT), TRANSFER_FAILED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(fields_arrive_as_they_were, connect_ends, clean_up),
      cmocka_unit_test_setup_teardown(a_closed_peer_raises_no_signal, connect_ends, clean_up),
      cmocka_unit_test_setup_teardown(half_a_message_times_out, connect_ends, clean_up),
      cmocka_unit_test_setup_teardown(an_oversized_message_is_refused, connect_ends, clean_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
