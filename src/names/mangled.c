#include "names/mangled.h"

#include "names/cxx_name.h"
#include "names/pattern.h"

#include <stdlib.h>

const char *mangled_without_module_prefix(const char *symbol) {
  static const char prefix[] = "__nv_static_";
  if (!starts_with(symbol, prefix)) return symbol;
  char *rest;
  size_t length = strtoul(symbol + strlen(prefix), &rest, 10);
  size_t left = strlen(rest);
  return length < left && left - length > 2 && rest[length + 1] == '_' ? rest + length + 2 : symbol;
}

// Reads "<length><identifier>". Returns what follows, or NULL.
static const char *add_identifier(Text *name, const char *at) {
  if (*at == 'L') at++; // internal linkage
  if (!is_digit(*at)) return NULL;
  char *identifier;
  size_t length = strtoul(at, &identifier, 10);
  if (strnlen(identifier, length) < length) return NULL;
  if (!starts_with(identifier, "_GLOBAL__N")) {
    if (name->length) text_add(name, "::");
    text_add_bytes(name, identifier, length);
  }
  return identifier + length;
}

void mangled_add_name(Text *name, const char *symbol) {
  Text read = {0};
  if (starts_with(symbol, "_Z")) {
    bool nested = symbol[2] == 'N';
    const char *at = symbol + (nested ? 3 + strspn(symbol + 3, "rVKRO") : 2);
    if (starts_with(at, "St")) {
      text_add(&read, "std");
      at += 2;
    }
    do at = add_identifier(&read, at);
    while (at && nested);
  }
  cxx_add_tidy(name, read.length ? read.bytes : symbol);
  text_free(&read);
}
