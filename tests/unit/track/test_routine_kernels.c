#include "unit.h"

#include "track/code/routine_kernels.h"

static Context context = {.owner = &context};

static const Parameter *layout;
static size_t layout_count;

static CUresult tell_parameter(CUfunction function, size_t index, size_t *offset, size_t *size) {
  (void)function;
  if (index == layout_count) return CUDA_ERROR_INVALID_VALUE;
  *offset = layout[index].offset;
  *size = layout[index].size;
  return CUDA_SUCCESS;
}

static void add_kernel(void *handle, const char *name, const Parameter *parameters, size_t count) {
  driver.function_parameter = tell_parameter;
  layout = parameters;
  layout_count = count;
  kernel_found(handle, true, NULL, name);
}

static const RoutineKernel *launch(void *handle, int times, const char *expected_name) {
  const RoutineKernel *summary = NULL;
  for (int i = 0; i < times; i++) {
    Kernel *kernel;
    summary = routine_kernel_find(thread_self(), handle, &context, &kernel);
    assert_string_equal(kernel->name, expected_name);
    kernel_count_launch(kernel);
  }
  return summary;
}

static void a_summary_gathers_the_arguments_and_clears_the_padding(void **state) {
  (void)state;
  static char handle;
  add_kernel(&handle, "mixed", (Parameter[]){{0, 1}, {8, 8}, {16, 4}, {24, 232}}, 4);
  assert_null(launch(&handle, 32, "mixed"));
  const RoutineKernel *summary = launch(&handle, 2, "mixed");
  unsigned char ones[232], gathered[256], expected[256] = {1};
  memset(ones, 1, sizeof ones);
  memset(gathered, 7, sizeof gathered);
  memset(expected + 8, 1, 12);
  memset(expected + 24, 1, 232);
  assert_int_equal(summary->argument_bytes, 256);
  assert_true(routine_kernel_gather(summary, (void *[]){ones, ones, ones, ones}, gathered));
  assert_memory_equal(gathered, expected, sizeof expected);
  assert_false(routine_kernel_gather(summary, (void *[]){ones, NULL, ones, ones}, gathered));
}

static void what_does_not_fit_is_left_out(void **state) {
  (void)state;
  static char handles[3];
  Parameter many[MOST_SUMMARIZED_PARAMETERS + 1];
  for (uint32_t i = 0; i <= MOST_SUMMARIZED_PARAMETERS; i++) many[i] = (Parameter){4 * i, 4};
  add_kernel(&handles[0], "many", many, MOST_SUMMARIZED_PARAMETERS + 1);
  assert_null(launch(&handles[0], 40, "many"));
  add_kernel(&handles[1], "long", &(Parameter){0, 257}, 1);
  assert_false(launch(&handles[1], 40, "long")->logs_arguments);
  add_kernel(&handles[2], "ncclAllReduce", NULL, 0);
  assert_null(launch(&handles[2], 40, "ncclAllReduce"));
}

static void a_reused_handle_loses_its_summary(void **state) {
  (void)state;
  static char handle;
  add_kernel(&handle, "first", NULL, 0);
  assert_non_null(launch(&handle, 40, "first"));
  add_kernel(&handle, "second", NULL, 0);
  assert_null(launch(&handle, 1, "second"));
}

static void an_unloaded_kernel_is_not_found_by_its_alias(void **state) {
  (void)state;
  static char handle, alias;
  add_kernel(&handle, "unloaded", NULL, 0);
  kernel_alias(&handle, &alias);
  assert_non_null(launch(&alias, 40, "unloaded"));
  Kernel *kernel;
  for (Kernel *each = kernels_take(NULL, NULL); each; each = each->next_gone)
    assert_true(each->is_gone);
  assert_null(routine_kernel_find(thread_self(), &alias, &context, &kernel));
  assert_null(kernel);
}

static void more_kernels_than_places_stay_apart(void **state) {
  (void)state;
  static char handles[1000];
  for (int round = 0; round < 3; round++)
    for (size_t i = 0; i < sizeof handles; i++) {
      add_kernel(&handles[i], "one of many", NULL, 0);
      assert_ptr_equal(launch(&handles[i], 40, "one of many")->kernel->handle, &handles[i]);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_summary_gathers_the_arguments_and_clears_the_padding),
      cmocka_unit_test(what_does_not_fit_is_left_out),
      cmocka_unit_test(a_reused_handle_loses_its_summary),
      cmocka_unit_test(an_unloaded_kernel_is_not_found_by_its_alias),
      cmocka_unit_test(more_kernels_than_places_stay_apart)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
