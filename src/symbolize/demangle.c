#include "symbolize/demangle.h"

#include "names/cxx_name.h"
#include "names/mangled.h"

#include <stdlib.h>
#include <string.h>

// From libiberty's demangle.h: conda-forge has the library without that header.
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
char *cplus_demangle_v3(const char *mangled, int options);

void add_demangled(Text *name, const char *symbol) {
  symbol = mangled_without_module_prefix(symbol);
  // Compilers add ".cold" or ".0", and linkers "@VERSION".
  char *plain = strndup(symbol, strcspn(symbol, ".@"));
  if (!plain) return;
  // By default the demangler refuses names of more than 1024 characters.
  char *demangled = cplus_demangle_v3(plain, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
  if (demangled)
    cxx_add_tidy(name, demangled);
  else
    mangled_add_name(name, plain);
  free(demangled);
  free(plain);
}

void add_bare_demangled(Text *name, const char *symbol) {
  Text demangled = {0};
  add_demangled(&demangled, symbol);
  cxx_add_bare_name(name, text_string(&demangled));
  text_free(&demangled);
}
