#include "files.h"

#include "base/numbers.h"
#include "report/suppressions.h"

static Text said;

static void note(const char *line) { text_add(&said, "%s\n", line); }

static bool hides(const char *content, const char *kernel) {
  Finding *finding = finding_new(CHECK_HOST_POINTER);
  text_add(&finding->kernel, "%s", kernel);
  finding->location =
      place_copy(&(Place){.file = "/src/solver/sim.cu", .function = "Grid::step(int)"});
  finding_add_frame(finding, &(Place){.module = "/lib/libvendor.so.2"});
  write_file("list", content);
  Suppressions list = {0};
  text_free(&said);
  suppressions_read(&list, "list", note);
  bool hidden = suppressions_match(&list, finding);
  suppressions_free(&list);
  finding_free(finding);
  return hidden;
}

static const char relax[] = "void relax<float>(float*, int)";

static void lines_as_people_write_them_match(void **state) {
  (void)state;
  static const char *const files[] = {
      "host-pointer kernel:relax",
      "host-pointer kernel:relax<float>",
      "host-pointer kernel:void relax<float>(float*, int)",
      "\xef\xbb\xbf  Host-Pointer \t Kernel : rel*  # why\r\n",
      "# old Mac\rleak\rhost-pointer kernel=relax\r",
      "* function:Grid::step",
      "host-pointer file:sim.cu",
      "host-pointer file:solver/*",
      "host-pointer module:libvendor.so*",
      "host-pointer",
  };
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    if (!hides(files[i], relax)) fail_msg("%s", files[i]);
    assert_string_equal(text_string(&said), "");
  }
}

static void other_lines_do_not_match(void **state) {
  (void)state;
  static const char *const files[] = {
      "overflow kernel:relax",
      "host-pointer kernel:rel",
      "host-pointer kernel:Relax",
      "host-pointer file:im.cu",
      "host-pointer function:relax",
      "# host-pointer",
      "",
  };
  for (size_t i = 0; i < COUNT_OF(files); i++)
    if (hides(files[i], relax)) fail_msg("%s", files[i]);
  assert_false(hides("host-pointer kernel:*", ""));
}

static void wrong_lines_are_named_and_the_rest_is_kept(void **state) {
  (void)state;
  assert_true(hides("\nhost-ptr kernel:a\nleak relax\nleak kernel:\nhost-pointer\n", relax));
  assert_contains(said.bytes, "list:2: 'host-ptr' is not a check");
  assert_contains(said.bytes, "list:3: expected kernel:GLOB");
  assert_contains(said.bytes, "list:4: expected kernel:GLOB");
}

static void a_written_line_hides_its_own_kernel_only(void **state) {
  (void)state;
  static const char kernel[] = "run<main::{lambda(int)#1}>(float (*) [4], \n #)";
  Finding *finding = finding_new(CHECK_HOST_POINTER);
  text_add(&finding->kernel, "%s", kernel);
  Text line = {0};
  suppression_for(&line, finding);
  assert_true(hides(line.bytes, kernel));
  assert_false(hides(line.bytes, "run<main::{lambda(int)#1}>(float (**) [4], \n #)"));
  text_free(&line);
  finding_free(finding);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH_FOLDER(lines_as_people_write_them_match),
      IN_SCRATCH_FOLDER(other_lines_do_not_match),
      IN_SCRATCH_FOLDER(wrong_lines_are_named_and_the_rest_is_kept),
      IN_SCRATCH_FOLDER(a_written_line_hides_its_own_kernel_only),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
