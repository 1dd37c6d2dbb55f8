// Scratch files for tests.
#pragma once

#include "unit.h"

#include <string.h>

// A cmocka setup and teardown: each test runs in an empty folder of its own.
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define IN_SCRATCH_FOLDER(test)                                                                    \
  cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

void write_file(const char *path, const char *content);
// Valid until the next call; empty when there is no such file.
const char *read_file(const char *path);
// From here until the teardown, stderr is the file "stderr".
void capture_stderr(void);
size_t occurrences(const char *text, const char *part);

#define assert_contains(text, part) assert_int_not_equal(occurrences(text, part), 0)
