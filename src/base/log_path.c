#include "base/log_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static void add_host(Text *path) {
  struct utsname system;
  if (uname(&system) == 0) text_add(path, "%s", system.nodename);
}

// `braces` points at "{NAME}". Returns the closing brace, or NULL.
static const char *add_variable(const char *braces, Text *path) {
  const char *end = strchr(braces, '}');
  if (*braces != '{' || !end || end == braces + 1) return NULL;
  char *name = strndup(braces + 1, (size_t)(end - braces - 1));
  const char *value = name ? getenv(name) : NULL;
  if (value) text_add(path, "%s", value);
  free(name);
  return end;
}

bool log_path_expand(const char *pattern, Text *path) {
  for (const char *at = pattern; *at; at++) {
    if (*at != '%' || *++at == '%')
      text_add_bytes(path, at, 1);
    else if (*at == 'p')
      text_add(path, "%d", (int)getpid());
    else if (*at == 'h')
      add_host(path);
    else if (*at == 'q')
      at = add_variable(at + 1, path);
    else
      at = NULL;
    if (!at) return false;
  }
  return true;
}

void log_path_anchor(const char *pattern, Text *anchored) {
  Text expanded = {0};
  log_path_expand(pattern, &expanded); // a leading %q{HOME} makes it absolute
  char *folder = *text_string(&expanded) == '/' ? NULL : getcwd(NULL, 0);
  for (const char *at = folder; at && *at; at++)
    text_add(anchored, *at == '%' ? "%c%%" : "%c", *at);
  text_add(anchored, "%s%s", folder ? "/" : "", pattern);
  free(folder);
  text_free(&expanded);
}
