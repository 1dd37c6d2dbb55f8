#include "dryrun/stop.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NOT_SIMULATED = 125 };

void stop(const char *format, ...) {
  char reason[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  fflush(stdout);
  dprintf(STDERR_FILENO, "cuwhy[%d] dry run stopped: %s\n", getpid(), reason);
  // Not exit(): the program's destructors would call back into the simulator in mid-call.
  _exit(NOT_SIMULATED);
}

void stop_not_simulated(const char *what) {
  stop("%s is not simulated. Run this program on a GPU, without --dry-run.", what);
}

void *must_have(void *memory) {
  if (!memory) stop("the simulator ran out of host memory.");
  return memory;
}

void *zeroed(size_t bytes) { return must_have(calloc(1, bytes ? bytes : 1)); }
