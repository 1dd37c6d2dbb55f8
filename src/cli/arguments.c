#include "cli/arguments.h"

#include "base/span.h"
#include "cli/complain.h"

#include <string.h>

bool is_flag(const char *word) {
  return word && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

static void say_unknown(const char *word, FlagList list) {
  Text known = {0};
  for (size_t i = 0; i < list.count; i++)
    text_add(&known, "%s--%s", i ? ", " : "", list.flags[i].name);
  say("%s is not an option here; the options are %s", word, text_string(&known));
  text_free(&known);
}

int take_flag(char ***words, FlagList list, const char **value) {
  const char *word = *(*words)++, *equals = strchr(word, '=');
  Span rest = span_of(strcmp(word, "-h") == 0 ? "--help" : word);
  bool is_long = span_skip(&rest, "--");
  Span name = span_cut(&rest, "=");
  for (size_t i = 0; is_long && i < list.count; i++) {
    const Flag *flag = &list.flags[i];
    if (!span_is(name, flag->name)) continue;
    *value = equals ? equals + 1 : NULL;
    if (equals || !flag->value_name) return (int)i;
    if (**words && strncmp(**words, "--", 2) != 0) {
      *value = *(*words)++;
      return (int)i;
    }
    say("%s needs a value: --%s %s", word, flag->name, flag->value_name);
    return -1;
  }
  say_unknown(word, list);
  return -1;
}
