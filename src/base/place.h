// A place in the program. The strings are owned; NULL and 0 mean unknown.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Place {
  char *file, *function, *module, *build_id;
  unsigned line;
  uint64_t offset; // of an address inside the instruction, as addr2line takes it
} Place;

Place place_copy(const Place *place);
void place_free(Place *place);

static inline bool place_is_known(const Place *place) {
  return place->file || place->function || place->module;
}
