#include "report/source_line.h"

#include <stdio.h>
#include <sys/stat.h>

enum { LONGEST_LINE = 200, LARGEST_SOURCE_FILE = 64 << 20 };

static bool is_continuation_byte(int c) { return (c & 0xc0) == 0x80; }

static void add_rest_of_line(FILE *file, int c, Text *line) {
  for (size_t length = 0; c != EOF && c != '\n'; c = getc_unlocked(file), length++) {
    if (length >= LONGEST_LINE && !is_continuation_byte(c)) {
      text_add(line, "...");
      return;
    }
    if (c == '\t')
      text_add(line, "    ");
    else if (c && c != '\r')
      text_add(line, "%c", c);
  }
}

bool source_line(const char *path, unsigned number, Text *line) {
  struct stat status;
  if (!path || !number || stat(path, &status) != 0) return false;
  if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE_FILE) return false;
  FILE *file = fopen(path, "re");
  if (!file) return false;
  int c = getc_unlocked(file);
  for (; number > 1 && c != EOF; c = getc_unlocked(file)) number -= c == '\n';
  add_rest_of_line(file, c, line);
  fclose(file);
  return c != EOF;
}
