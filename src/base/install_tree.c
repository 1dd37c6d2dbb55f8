#include "base/install_tree.h"

#include "base/proc_self.h"

#include <string.h>

// The memory map has an absolute path, which a relative LD_PRELOAD loses after a chdir.
void install_tree_path(const char *relative, Text *path) {
  Text root = {0};
  proc_mapped_path((uintptr_t)install_tree_path, &root);
  for (int up = 0; root.length && up < 2; up++) { // from bin/cuwhy or lib/libcuwhy.so
    char *slash = strrchr(root.bytes, '/');
    if (slash) *slash = '\0';
  }
  text_add(path, "%s/%s", text_string(&root), relative);
  text_free(&root);
}
