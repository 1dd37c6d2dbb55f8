#include "cli/doctor.h"

#include "base/options.h"
#include "cli/complain.h"
#include "cli/help.h"
#include "report/printable.h"

#include <stdio.h>
#include <string.h>

enum { LABEL_WIDTH = 12 };

static const Flag flags[] = {{"help", NULL, "Print this help"}};

static const char usage[] = "Usage: cuwhy doctor [PROGRAM]\n"
                            "\n"
                            "Says what works on this machine and for PROGRAM, which may also be a "
                            "shared library, and what\n"
                            "would improve its reports. PROGRAM is read, not run.\n";

void doctor_fact(const char *label, const char *format, ...) {
  Text fact = {0}, printable = {0};
  va_list arguments;
  va_start(arguments, format);
  text_add_list(&fact, format, arguments);
  va_end(arguments);
  add_printable(&printable, text_string(&fact));
  printf("  %-*s%s\n", LABEL_WIDTH, label, text_string(&printable));
  text_free(&fact);
  text_free(&printable);
}

void doctor_advice(const char *advice) { doctor_fact("", "-> %s", advice); }

int doctor_command(char **words) {
  if (is_flag(*words)) {
    const char *value;
    if (take_flag(&words, (FlagList){flags, 1}, &value) < 0) return STATUS_USAGE;
    print_help(usage, (FlagList){flags, 1});
    return 0;
  }
  if (*words && strcmp(*words, "--") == 0) words++;
  options_init(&options);
  bool good = options_read_environment(&options, complain);
  printf("cuwhy " CUWHY_VERSION " on this machine\n");
  unsigned sm = doctor_machine();
  if (*words && !doctor_program(*words, sm)) good = false;
  return good ? 0 : STATUS_USAGE;
}
