#include "base/proc_self.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void each_part(const char *path, int end, bool (*visit)(const char *, void *), void *data) {
  FILE *file = fopen(path, "re");
  if (!file) return;
  char *part = NULL;
  size_t capacity = 0;
  while (getdelim(&part, &capacity, end, file) > 0 && visit(part, data)) continue;
  free(part);
  fclose(file);
}

typedef struct MappingVisitor {
  bool (*visit)(const Mapping *, void *);
  void *data;
} MappingVisitor;

static bool visit_line(const char *line, void *data) {
  const MappingVisitor *visitor = data;
  char *rest;
  uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
  return visitor->visit(&(Mapping){start, end, rest + 1}, visitor->data);
}

void proc_each_mapping(bool (*visit)(const Mapping *, void *), void *data) {
  each_part("/proc/self/maps", '\n', visit_line, &(MappingVisitor){visit, data});
}

// The kernel writes a newline in a path as \012.
static void set_unescaped(Text *path, const char *escaped) {
  static const char newline[] = "\\012";
  text_clear(path);
  for (const char *at = escaped; *at && *at != '\n';) {
    bool is_newline = !strncmp(at, newline, strlen(newline));
    text_add_bytes(path, is_newline ? "\n" : at, 1);
    at += is_newline ? strlen(newline) : 1;
  }
}

typedef struct PathSearch {
  uintptr_t address;
  Text *path;
} PathSearch;

static bool look_for_path(const Mapping *mapping, void *data) {
  const PathSearch *search = data;
  if (search->address < mapping->start || search->address >= mapping->end) return true;
  const char *path = strchr(mapping->rest, '/');
  if (path) set_unescaped(search->path, path);
  return false;
}

void proc_mapped_path(uintptr_t address, Text *path) {
  proc_each_mapping(look_for_path, &(PathSearch){address, path});
}

void proc_each_command_word(bool (*visit)(const char *, void *), void *data) {
  each_part("/proc/self/cmdline", '\0', visit, data);
}
