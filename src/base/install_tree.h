// The installed tree can be moved, so its parts are found from the file that holds this code.
#pragma once

#include "base/text.h"

// Adds the absolute path of `relative` ("lib/cuwhy/cuwhy-symbolize") in the tree to `path`.
void install_tree_path(const char *relative, Text *path);
