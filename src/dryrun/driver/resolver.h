// For the resolvers of entry points that an older driver lacks. The loader may call them before
// any sanitizer has started, so they are not instrumented.
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#define RESOLVER __attribute__((no_sanitize("address", "thread", "undefined"), used)) static

RESOLVER bool driver_is_older_than(int version) {
  const char *digit = getenv("DRYRUN_DRIVER_VERSION");
  if (!digit) return false;
  int simulated = 0;
  for (; *digit >= '0' && *digit <= '9' && simulated < version; digit++)
    simulated = simulated * 10 + (*digit - '0');
  return simulated < version;
}
