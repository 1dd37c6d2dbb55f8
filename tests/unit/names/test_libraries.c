#include "unit.h"

#include "base/numbers.h"
#include "names/libraries.h"
#include "names/names.h"
#include "names/pattern.h"

static void libraries_are_known_by_name(void **state) {
  (void)state;
  static const struct {
    const char *path;
    LibraryKind kind;
  } cases[] = {
      {"/lib64/libc-2.17.so", LIBRARY_SYSTEM},
      {"/lib64/ld-linux-x86-64.so.2", LIBRARY_SYSTEM},
      {"libstdc++.so.6", LIBRARY_SYSTEM},
      {"/usr/lib/libcuda.so.580.65.06", LIBRARY_CUDA},
      {"torch.libs/libcudart-9335f6a2.so.12", LIBRARY_CUDA},
      {"libnvidia-ptxjitcompiler.so.1", LIBRARY_CUDA},
      {"libcublasLt.so.13", LIBRARY_VENDOR},
      {"libopen-pal.so.40", LIBRARY_VENDOR},
      {"/opt/openmpi/mca_btl_smcuda.so", LIBRARY_VENDOR},
      {"libcuda_utils.so", LIBRARY_OTHER},
      {"libcuda-kernels.so", LIBRARY_OTHER},
      {"libcublas_wrapper.so", LIBRARY_OTHER},
      {"libmpi_solver.so", LIBRARY_OTHER},
      {"/opt/libcuda.so.1/libmine.so", LIBRARY_OTHER},
      {"mca_program", LIBRARY_OTHER},
      {"", LIBRARY_OTHER},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    if (library_kind(cases[i].path) != cases[i].kind) fail_msg("%s", cases[i].path);
}

static void the_program_and_libc_are_no_vendors(void **state) {
  (void)state;
  assert_false(names_in_vendor_library((uintptr_t)libraries_are_known_by_name));
  assert_false(names_in_vendor_library((uintptr_t)strtok));
  assert_false(names_in_vendor_library(0));
}

static void patterns_match_whole_names(void **state) {
  (void)state;
  assert_true(matches("cudaMalloc", "cuda^*"));
  assert_false(matches("cudart", "cuda^*"));
  assert_true(matches("a/include/include/x.h", "*/include/x.h"));
  assert_true(matches("f1", "f#*"));
  assert_false(matches("cudaMallocs", "cudaMalloc"));
  assert_false(matches(NULL, "*"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(libraries_are_known_by_name),
      cmocka_unit_test(the_program_and_libc_are_no_vendors),
      cmocka_unit_test(patterns_match_whole_names),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
