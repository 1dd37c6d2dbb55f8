#include "base/install_tree.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The memory map has an absolute path, which a relative LD_PRELOAD loses after a chdir.
static char *own_file(void) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) return NULL;
  uintptr_t here = (uintptr_t)own_file;
  char line[PATH_MAX + 128], *file = NULL;
  while (!file && fgets(line, sizeof line, maps)) {
    char *rest, *path = strchr(line, '/');
    uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);
    if (path && start <= here && here < end) file = strdup(path);
  }
  fclose(maps);
  return file;
}

void install_tree_path(const char *relative, Text *path) {
  char *root = own_file();
  for (int up = 0; root && up < 2; up++) { // from bin/cuwhy or lib/libcuwhy.so
    char *slash = strrchr(root, '/');
    if (slash) *slash = '\0';
  }
  text_add(path, "%s/%s", root ? root : "", relative);
  free(root);
}
