#include "files.h"

#include "base/log_path.h"
#include "base/numbers.h"
#include "base/options.h"

#include <stdlib.h>
#include <unistd.h>

static const char *manual;
static Text said;

static void note(const char *line) { text_add(&said, "%s\n", line); }

static bool set(OptionId id, const char *value) { return options_set(&options, id, value, &said); }

static int reset(void **state) {
  (void)state;
  options_free(&options);
  text_free(&said);
  return clearenv();
}

static void values_ignore_case_and_spaces(void **state) {
  (void)state;
  assert_true(set(OPTION_ID_halt, " Yes\r") && set(OPTION_ID_scan, "FULL ") &&
              set(OPTION_ID_cupti, " OFF"));
  assert_true(set(OPTION_ID_exit_code, " 255") && set(OPTION_ID_trace, " Relax* "));
  assert_true(options.halt && options.scan == SCAN_FULL && options.exit_code == 255);
  assert_string_equal(options.cupti, "off");
  assert_string_equal(options.trace, "Relax*");
  assert_true(set(OPTION_ID_halt, "0") && !options.halt);
}

static void a_bad_value_changes_nothing_and_says_what_is_accepted(void **state) {
  (void)state;
  static const struct {
    OptionId id;
    const char *value, *accepted;
  } bad[] = {
      {OPTION_ID_sync, "2", "on/off"},
      {OPTION_ID_exit_code, "256", "0 to 255"},
      {OPTION_ID_exit_code, "-1", "0 to 255"},
      {OPTION_ID_exit_code, "99999999999999999999", "0 to 255"},
      {OPTION_ID_scan, "fast", "sampled"},
      {OPTION_ID_log, "a%z", "%p"},
      {OPTION_ID_log, "a%", "%p"},
      {OPTION_ID_json, "%q{RANK", "%q{NAME}"},
      {OPTION_ID_cupti, "on", "a path"},
      {OPTION_ID_checks, "+leak,leaks", "'leaks'"},
      {OPTION_ID_checks, "leak=fatal", "warning"},
      {OPTION_ID_checks, "leak=", "warning"},
  };
  for (size_t i = 0; i < COUNT_OF(bad); i++) {
    text_clear(&said);
    assert_false(set(bad[i].id, bad[i].value));
    assert_contains(text_string(&said), bad[i].accepted);
  }
  assert_false(options.sync || options.exit_code || options.log || options.json || options.cupti);
  assert_false(options.checks[CHECK_LEAK].on);
}

static void checks_apply_from_left_to_right(void **state) {
  (void)state;
  assert_true(set(OPTION_ID_checks, "-all, +Leak,,overflow , suspect-pointer = Error,"));
  assert_false(options.checks[CHECK_HOST_POINTER].on);
  assert_true(options.checks[CHECK_LEAK].on && !options.checks[CHECK_LEAK].severity_set);
  assert_true(options.checks[CHECK_OVERFLOW].on);
  CheckSetting suspect = options.checks[CHECK_SUSPECT_POINTER];
  assert_true(suspect.on && suspect.severity_set && suspect.severity == SEVERITY_ERROR);
}

static void each_bad_variable_gets_one_line(void **state) {
  (void)state;
  setenv("CUWHY_VERBOSE", "on", true);
  setenv("CUWHY_LOG", "", true);
  setenv(TALLY_VARIABLE, "/tmp/x", true);
  assert_true(options_read_environment(&options, note));
  setenv("CUWHY_LOGS", "x", true);
  setenv("CUWHY_GUARD", "maybe", true);
  assert_false(options_read_environment(&options, note));
  assert_true(options.verbose && !options.guard && !options.log);
  assert_int_equal(occurrences(said.bytes, "\n"), 2);
  assert_contains(said.bytes, "CUWHY_LOGS is not an option");
  assert_contains(said.bytes, "CUWHY_GUARD=maybe: expected");
}

static void log_paths_expand(void **state) {
  (void)state;
  setenv("JOB", "50%p", true);
  Text expected = {0};
  text_add(&expected, "%d-50%%p--%%.log", (int)getpid());
  assert_true(log_path_expand("%p-%q{JOB}-%q{UNSET}-%%.log", &said));
  assert_string_equal(said.bytes, expected.bytes);
  text_free(&expected);
}

static void the_manual_has_every_row_of_the_table(void **state) {
  (void)state;
  for (const OptionInfo *option = option_info; option < option_info + OPTION_COUNT; option++)
    text_add(&said, "| `--%s%s%s` | `%s` | %s |\n", option->flag, option->value_name ? " " : "",
             option->value_name ? option->value_name : "", option->variable, option->help);
  text_add(&said, "\n");
  if (!strstr(read_file(manual), said.bytes)) fail_msg("%s should have:\n%s", manual, said.bytes);
}

int main(int count, char **arguments) {
  manual = arguments[count - 1];
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(values_ignore_case_and_spaces, reset),
      cmocka_unit_test_setup(a_bad_value_changes_nothing_and_says_what_is_accepted, reset),
      cmocka_unit_test_setup(checks_apply_from_left_to_right, reset),
      cmocka_unit_test_setup(each_bad_variable_gets_one_line, reset),
      cmocka_unit_test_setup(log_paths_expand, reset),
      cmocka_unit_test_setup(the_manual_has_every_row_of_the_table, reset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
