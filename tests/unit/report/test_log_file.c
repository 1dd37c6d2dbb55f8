#include "files.h"

#include "base/log_path.h"
#include "base/numbers.h"
#include "report/log_file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static LogFile log_file;

static void start(const char *pattern) {
  log_file_close(&log_file);
  text_clear(&log_file.pattern);
  log_file_open(&log_file, pattern, ".log");
}

static void put(char *line) {
  log_file_write(&log_file, &(Text){.bytes = line, .length = strlen(line)});
}

static void it_appends_after_a_chdir_and_the_reuse_of_its_descriptor(void **state) {
  (void)state;
  assert_true(mkdir("100%", 0700) == 0 && chdir("100%") == 0);
  write_file("log", "old\n");
  start("log");
  put("one\n");
  assert_int_equal(chdir(".."), 0);
  int taken = log_file.descriptor, data = open("data", O_WRONLY | O_CREAT, 0600);
  dup2(data, taken);
  put("two\n");
  log_file_close(&log_file);
  assert_string_equal(read_file("100%/log"), "old\none\ntwo\n");
  assert_string_equal(read_file("data"), "");
  assert_true(close(taken) == 0 && close(data) == 0);
}

static void a_folder_gets_a_file_for_the_process(void **state) {
  (void)state;
  start("logs/");
  put("one\n");
  start("logs");
  put("two\n");
  Text path = {0};
  log_path_expand("logs/cuwhy-%h-%p.log", &path);
  assert_string_equal(read_file(path.bytes), "one\ntwo\n");
  text_free(&path);
}

static void a_log_that_cannot_be_written_goes_to_stderr(void **state) {
  (void)state;
  static const char *const paths[] = {"missing/log", "/dev/full", "pipe-with-no-reader"};
  assert_int_equal(mkfifo(paths[2], 0600), 0);
  capture_stderr();
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    start(paths[i]);
    put("one\n");
    put("two\n");
    assert_int_equal(occurrences(read_file("stderr"), paths[i]), 1);
    assert_int_equal(occurrences(read_file("stderr"), "instead.\none\ntwo\n"), i + 1);
  }
}

static void a_closed_pipe_or_a_size_limit_raises_no_signal(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  dup2(ends[1], STDERR_FILENO);
  close(ends[0]);
  close(ends[1]);
  signal(SIGPIPE, SIG_DFL);
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max});
  start("log");
  put("one\n");
  setrlimit(RLIMIT_FSIZE, &limit);
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  assert_true(log_file.failed && !sigismember(&mask, SIGPIPE));
}

static void it_shares_the_position_of_a_redirected_stream(void **state) {
  (void)state;
  capture_stderr();
  start("/dev/stderr");
  put("ours\n");
  assert_int_equal(write(STDERR_FILENO, "theirs\n", 7), 7);
  assert_string_equal(read_file("stderr"), "ours\ntheirs\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH_FOLDER(it_appends_after_a_chdir_and_the_reuse_of_its_descriptor),
      IN_SCRATCH_FOLDER(a_folder_gets_a_file_for_the_process),
      IN_SCRATCH_FOLDER(a_log_that_cannot_be_written_goes_to_stderr),
      IN_SCRATCH_FOLDER(a_closed_pipe_or_a_size_limit_raises_no_signal),
      IN_SCRATCH_FOLDER(it_shares_the_position_of_a_redirected_stream),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
