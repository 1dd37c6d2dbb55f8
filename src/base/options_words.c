#include "base/options_words.h"

#include "base/numbers.h"

static const char *const severities[] = {
    [SEVERITY_NOTE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};

const char *severity_name(Severity severity) { return severities[severity]; }

bool severity_named(Span word, Severity *severity) {
  for (size_t i = 0; i < COUNT_OF(severities); i++) {
    if (!span_is(word, severities[i])) continue;
    *severity = (Severity)i;
    return true;
  }
  return false;
}

bool switch_named(Span word, bool *on) {
  static const char *const off_then_on[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
  for (size_t i = 0; i < COUNT_OF(off_then_on); i++) {
    if (!span_is(word, off_then_on[i])) continue;
    *on = i % 2;
    return true;
  }
  return false;
}

bool check_named(Span word, CheckId *check) {
  for (CheckId id = 0; id < CHECK_COUNT; id++) {
    if (!span_is(word, check_info[id].id)) continue;
    *check = id;
    return true;
  }
  return false;
}

void check_explain_unknown(Span word, Text *problem) {
  text_add(problem, "'%.*s' is not a check; the checks are", SPAN_ARGUMENTS(word));
  for (CheckId id = 0; id < CHECK_COUNT; id++)
    text_add(problem, "%s %s", id ? "," : "", check_info[id].id);
}
