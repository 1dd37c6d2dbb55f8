#include "cli/help.h"

#include "base/options_words.h"

#include <stdio.h>

enum { HELP_COLUMN = 26, HELP_WIDTH = 100 };

// Continues a line that has reached `column`.
static void print_wrapped(int column, const char *sentence) {
  for (Span rest = span_of(sentence); rest.length;) {
    Span word = span_cut(&rest, " ");
    if (column + 1 + (int)word.length > HELP_WIDTH) column = printf("\n") - 1;
    int padding = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
    column += printf("%*s%.*s", padding, "", SPAN_ARGUMENTS(word));
  }
  printf("\n");
}

void print_help(const char *usage, FlagList list) {
  printf("%s\nOptions:\n", usage);
  for (const Flag *flag = list.flags; flag < list.flags + list.count; flag++)
    print_wrapped(printf("  --%s %s", flag->name, flag->value_name ? flag->value_name : ""),
                  flag->help);
}

void print_checks(void) {
  printf("\nChecks:\n");
  for (const CheckInfo *check = check_info; check < check_info + CHECK_COUNT; check++) {
    Text meaning = {0};
    text_add(&meaning, "%s (%s%s)", check->meaning, severity_name(check->severity),
             check->on_by_default ? "" : "; off by default");
    print_wrapped(printf("  %s", check->id), text_string(&meaning));
    text_free(&meaning);
  }
}
