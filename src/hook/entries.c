#include "hook/entries.h"

#include "base/numbers.h"

Argument describe_argument(const ParameterInfo *parameter, const void *value) {
  Argument argument = {.name = parameter->name, .kind = ARGUMENT_OPAQUE};
  if (parameter->size > sizeof argument.value) return argument;
  memcpy(&argument.value, value, parameter->size);
  argument.kind = parameter->type == TYPE_SIGNED     ? ARGUMENT_SIGNED
                  : parameter->type == TYPE_UNSIGNED ? ARGUMENT_UNSIGNED
                                                     : ARGUMENT_POINTER;
  return argument;
}

bool name_is_query(const char *name) {
  static const char *const words[] = {"Get",      "CanAccess", "IsCapturing",
                                      "IsLoaded", "Enumerate", "Occupancy"};
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (strstr(name, words[i])) return true;
  return false;
}
