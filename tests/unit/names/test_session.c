#include "unit.h"

#include "names/session.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

static const char *helper_path, *own_path;
static Names *names;
static Text first, second;

static int open_session(void **state) {
  (void)state;
  names = names_open();
  text_add(&names->helper_path, "%s", helper_path);
  return 0;
}

// Fails when a child is left.
static int close_session(void **state) {
  (void)state;
  names_close(names);
  text_free(&first);
  text_free(&second);
  return waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD ? 0 : 1;
}

static void use_helper(const char *path) {
  text_clear(&names->helper_path);
  text_add(&names->helper_path, "%s", path);
}

static void kernels_are_demangled(void **state) {
  (void)state;
  names_kernel(names, "_Z5relaxP5GrainRKf", &first, &second);
  assert_string_equal(first.bytes, "relax(Grain*, float const&)");
  assert_string_equal(second.bytes, "relax");
  text_clear(&first);
  assert_true(names_parameter_type(names, "_Z5relaxP5GrainRKf", 1, &first));
  assert_string_equal(first.bytes, "float const&");
  assert_null(names_advice(names));
}

static void very_long_names_are_demangled_and_elided(void **state) {
  (void)state;
  Text mangled = {0};
  text_add(&mangled, "_Z4fillI4ListI");
  for (int i = 0; i < 600; i++) text_add(&mangled, "5T%04d", i);
  text_add(&mangled, "EEvPf");
  names_kernel(names, mangled.bytes, &first, &second);
  assert_string_equal(first.bytes, "fill<List<...>>(float*)");
  assert_string_equal(second.bytes, "fill");
  text_free(&mangled);
}

static void build_ids_are_read_and_trouble_is_named(void **state) {
  (void)state;
  assert_false(names_build_id(names, "/no/such/file", &first));
  assert_string_equal(names_trouble(names), "No such file or directory");
  assert_false(names_build_id(names, "/", &first));
  assert_string_equal(names_trouble(names), "not a regular file");
  assert_false(names_build_id(names, "/proc/self/comm", &first));
  assert_non_null(strstr(names_trouble(names), "ELF"));
  assert_true(names_build_id(names, own_path, &first));
  assert_int_equal(strspn(first.bytes, "0123456789abcdef"), first.length);
}

static void a_replaced_file_is_not_believed(void **state) {
  (void)state;
  Message message = request_about(REQUEST_FRAMES, own_path, "0123");
  assert_false(session_ask(names, &message));
  assert_non_null(strstr(names_advice(names), "replaced"));
  message_free(&message);
}

static void a_silent_helper_is_killed_and_not_asked_again(void **state) {
  (void)state;
  use_helper("/usr/bin/wc"); // reads for ever
  names->timeout_ms = 1;
  names_kernel(names, "_Z5relaxP5Grain", &first, &second);
  assert_string_equal(second.bytes, "relax");
  assert_non_null(strstr(names_advice(names), "too long"));
  assert_int_equal(names->starts_left, 0);
}

static void a_helper_that_died_is_started_again(void **state) {
  (void)state;
  use_helper("/bin/false");
  assert_false(names_parameter_type(names, "_Z5relaxP5Grain", 0, &first));
  use_helper(helper_path);
  assert_true(names_parameter_type(names, "_Z5relaxP5Grain", 0, &first));
}

static void every_function_accepts_no_session(void **state) {
  (void)state;
  uintptr_t returns[] = {(uintptr_t)strtok + 1, 1, 0};
  Site site;
  Member member;
  names_site(NULL, returns, 3, &site);
  assert_int_equal(site.frame_count, 2);
  site_free(&site);
  assert_false(names_site_offline(NULL, own_path, NULL, 0, &site));
  assert_false(names_member(NULL, &(MemberQuery){.returns = returns, .return_count = 3}, &member));
  assert_false(names_is_device_shadow(NULL, (uintptr_t)&first));
  names_kernel(NULL, "_Z5relaxP5Grain", &first, &second);
  assert_string_equal(first.bytes, "relax");
  assert_null(names_advice(NULL));
}

#define SESSION_TEST(test) cmocka_unit_test_setup_teardown(test, open_session, close_session)

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  own_path = argv[0];
  helper_path = argv[1];
  const struct CMUnitTest tests[] = {
      SESSION_TEST(kernels_are_demangled),
      SESSION_TEST(very_long_names_are_demangled_and_elided),
      SESSION_TEST(build_ids_are_read_and_trouble_is_named),
      SESSION_TEST(a_replaced_file_is_not_believed),
      SESSION_TEST(a_silent_helper_is_killed_and_not_asked_again),
      SESSION_TEST(a_helper_that_died_is_started_again),
      SESSION_TEST(every_function_accepts_no_session),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
