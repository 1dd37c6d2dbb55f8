// The little that can be read from a mangled name without a demangler.
#pragma once

#include "base/text.h"

// With -rdc, nvcc puts "__nv_static_<length>_<module id>_" before the name of a static entity.
const char *mangled_without_module_prefix(const char *symbol);
// Adds "ns::relax" for "_ZN2ns5relaxEP5Grain", and the symbol itself when it is anything else.
void mangled_add_name(Text *name, const char *symbol);
