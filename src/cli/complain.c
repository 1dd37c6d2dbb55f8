#include "cli/complain.h"

#include "report/printable.h"

#include <stdio.h>
#include <stdlib.h>

void complain(const char *line) {
  Text printable = {0};
  text_add(&printable, "cuwhy: ");
  add_printable(&printable, line);
  text_add(&printable, "\n");
  fputs(text_string(&printable), stderr);
  text_free(&printable);
}

void say(const char *format, ...) {
  Text line = {0};
  va_list arguments;
  va_start(arguments, format);
  text_add_list(&line, format, arguments);
  va_end(arguments);
  complain(text_string(&line));
  text_free(&line);
}

void *must_have(void *memory) {
  if (memory) return memory;
  fputs("cuwhy: out of memory\n", stderr);
  exit(STATUS_USAGE);
}
