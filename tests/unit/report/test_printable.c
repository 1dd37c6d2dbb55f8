#include "unit.h"

#include "base/numbers.h"
#include "report/json_writer.h"
#include "report/printable.h"

static const struct {
  const char *name, *in_text, *in_json;
} names[] = {
    {"größe 核 🚀", "größe 核 🚀", "\"größe 核 🚀\""},
    {"a\"b\\c", "a\"b\\c", "\"a\\\"b\\\\c\""},
    {"\033[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f", "\"\\u001b[2J\\u000d\\u000a\\u007f\""},
    {"\xc2\x9b\xe2\x80\xa8", "\\u009b\\u2028", "\"\\u009b\\u2028\""},
    {"caf\xe9", "caf\\xe9", "\"caf\\\\xe9\""},
    {"\xc0\xaf", "\\xc0\\xaf", "\"\\\\xc0\\\\xaf\""},                                 // overlong
    {"\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\\\xed\\\\xa0\\\\x80\""},                 // a surrogate
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "\"\\\\xf4\\\\x90\\\\x80\\\\x80\""}, // too large
    {"\xe2\x80", "\\xe2\\x80", "\"\\\\xe2\\\\x80\""},                                 // cut off
};

static void any_name_is_harmless_text_and_valid_json(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    Text text = {0}, json = {0};
    add_printable(&text, names[i].name);
    put_string(&json, NULL, names[i].name);
    assert_string_equal(text.bytes, names[i].in_text);
    assert_string_equal(json.bytes, names[i].in_json);
    text_free(&text);
    text_free(&json);
  }
}

static void json_has_its_commas_and_leaves_out_the_unknown(void **state) {
  (void)state;
  Text json = {0};
  put_open(&json, NULL, '{');
  put_string(&json, "call", NULL);
  put_string(&json, "kernel", "");
  put_open(&json, "list", '[');
  put_string(&json, NULL, "[");
  put_number(&json, NULL, UINT64_MAX);
  put_close(&json, ']');
  put_bool(&json, "on", true);
  put_close(&json, '}');
  assert_string_equal(json.bytes, "{\"list\":[\"[\",18446744073709551615],\"on\":true}");
  text_free(&json);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_name_is_harmless_text_and_valid_json),
      cmocka_unit_test(json_has_its_commas_and_leaves_out_the_unknown),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
