#include "unit.h"

#include "base/numbers.h"
#include "names/cxx_name.h"
#include "names/mangled.h"

#include <string.h>

typedef void Shortener(Text *, const char *);

static void check(Shortener *shorten, const char *input, const char *expected) {
  Text text = {0};
  shorten(&text, input);
  assert_string_equal(text_string(&text), expected);
  text_free(&text);
}

static void short_names_drop_return_types_and_parameters(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"main", "main"},
      {"Reservoir::rain(float*, int) const", "Reservoir::rain"},
      {"unsigned int* ns::fill<unsigned int>(unsigned int*)", "ns::fill<unsigned int>"},
      {"void each<R::rain(float*, int)::{lambda(int)#1}>(int, void (*)(int))", "each"},
      {"R::rain(int) const::{lambda(int)#2}::operator()(int) const", "R::rain::{lambda}"},
      {"operator delete[](void*)", "operator delete[]"},
      {"Half::operator unsigned int() const", "Half::operator unsigned int"},
      {"bool operator< <int>(Box<int>, Box<int>)", "operator< <int>"},
      {"Box<int>::operator->()", "Box<int>::operator->"},
      {"decltype (({parm#1}.f)()) call<A>(A)", "call<A>"},
      {"std::enable_if<((1)>(2)), void>::type big<1>(int)", "big<1>"},
      {"std::enable_if<(1)<(2), void>::type small<1>(int)", "small<1>"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) check(cxx_add_short_name, cases[i][0], cases[i][1]);
  check(cxx_add_bare_name, "std::vector<int>::~vector()", "std::vector::~vector");
  assert_string_equal(cxx_last_part("a::b::operator<"), "operator<");
}

static void tidying_removes_what_the_user_never_wrote(void **state) {
  (void)state;
  check(cxx_add_tidy, "(anonymous namespace)::f[abi:cxx11](std::__cxx11::string) [clone .cold]",
        "f(std::string)");
  check(cxx_add_tidy, "thrust::THRUST_300001_SM_900_NS::sort<cuda::std::__4::less>",
        "thrust::sort<cuda::std::less>");
  check(cxx_add_tidy, "MY_CUB_300001_x::f(CUB_300001_t)", "MY_CUB_300001_x::f(CUB_300001_t)");
}

static void signatures_keep_the_levels_that_fit(void **state) {
  (void)state;
  check(cxx_add_signature, "void f<A<B<int> > >(A<B<int> >*, int)",
        "f<A<B<int>>>(A<B<int>>*, int)");
  check(cxx_add_signature, "vtable for ns::Shape", "vtable for ns::Shape");
  Text huge = {0};
  text_add(&huge, "void f<Outer<");
  for (int i = 0; i < 100; i++) text_add(&huge, "Inner<int>, ");
  text_add(&huge, "int> >(float*)");
  check(cxx_add_signature, huge.bytes, "f<Outer<...>>(float*)");
  text_free(&huge);
}

static void endless_parameter_lists_are_cut(void **state) {
  (void)state;
  Text huge = {0}, cut = {0};
  text_add(&huge, "f(");
  for (int i = 0; i < 500; i++) text_add(&huge, "float*, ");
  text_add(&huge, "int)");
  cxx_add_signature(&cut, huge.bytes);
  assert_in_range(cut.length, 100, 200);
  assert_string_equal(cut.bytes + cut.length - 12, "float*, ...)");
  text_free(&huge);
  text_free(&cut);
}

static void parameters_split_only_at_their_own_commas(void **state) {
  (void)state;
  const char *kernel = "void k<1, 2>(Pair<int, int>, void (*)(int, int), float const&)";
  const char *expected[] = {"Pair<int, int>", "void (*)(int, int)", "float const&"};
  Text type = {0};
  for (unsigned i = 0; i < COUNT_OF(expected); i++) {
    text_clear(&type);
    assert_true(cxx_add_parameter_type(&type, kernel, i));
    assert_string_equal(type.bytes, expected[i]);
  }
  assert_false(cxx_add_parameter_type(&type, kernel, 3));
  assert_false(cxx_add_parameter_type(&type, "k()", 0));
  assert_false(cxx_add_parameter_type(&type, "c_linkage", 0));
  text_free(&type);
}

static void names_are_read_without_a_demangler(void **state) {
  (void)state;
  check(mangled_add_name, "_Z5relaxP5Grain", "relax");
  check(mangled_add_name, "_ZN2ns12_GLOBAL__N_14fillIfEEvPT_", "ns::fill");
  check(mangled_add_name, "_ZNKSt6vectorIiE4sizeEv", "std::vector");
  check(mangled_add_name, "_Z99short", "_Z99short");
  check(mangled_add_name, "triton_kernel", "triton_kernel");
  assert_string_equal(mangled_without_module_prefix("__nv_static_3_abc__Z1kv"), "_Z1kv");
  assert_string_equal(mangled_without_module_prefix("__nv_static_99_a"), "__nv_static_99_a");
}

// A kernel's name can be any text at all.
static void random_text_never_grows_much(void **state) {
  (void)state;
  static const char *const pieces[] = {"<",  ">",      "(",     ")",   "[", "{lambda",
                                       "}",  " ",      ",",     "::",  "a", "operator",
                                       "->", " const", "[abi:", "_ZN", "3"};
  Shortener *const shorteners[] = {cxx_add_tidy, cxx_add_short_name, cxx_add_signature,
                                   cxx_add_type, mangled_add_name};
  for (uint64_t seed = 1; seed <= 20000; seed++) {
    Text input = {0}, output = {0};
    for (uint64_t i = 0; i <= seed % 12; i++)
      text_add(&input, "%s", pieces[hash_mix(hash_mix(0, seed), i) % COUNT_OF(pieces)]);
    for (size_t i = 0; i < COUNT_OF(shorteners); i++) {
      text_clear(&output);
      shorteners[i](&output, input.bytes);
      assert_true(output.length <= 3 * input.length + 5);
    }
    cxx_add_parameter_type(&output, input.bytes, seed % 2);
    text_free(&input);
    text_free(&output);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(short_names_drop_return_types_and_parameters),
      cmocka_unit_test(tidying_removes_what_the_user_never_wrote),
      cmocka_unit_test(signatures_keep_the_levels_that_fit),
      cmocka_unit_test(endless_parameter_lists_are_cut),
      cmocka_unit_test(parameters_split_only_at_their_own_commas),
      cmocka_unit_test(names_are_read_without_a_demangler),
      cmocka_unit_test(random_text_never_grows_much),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
