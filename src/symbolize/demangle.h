#pragma once

#include "base/text.h"

#include <stdbool.h>

// Adds the demangled and tidied name, or what can be read of one that the demangler refuses.
void add_demangled(Text *name, const char *symbol);
// Adds "ns::fill" for the symbol of "void ns::fill<float>(float*)".
void add_bare_demangled(Text *name, const char *symbol);
