#include "base/place.h"

#include <stdlib.h>
#include <string.h>

static char *copy(const char *string) { return string ? strdup(string) : NULL; }

Place place_copy(const Place *place) {
  return (Place){copy(place->file),     copy(place->function), copy(place->module),
                 copy(place->build_id), place->line,           place->offset};
}

void place_free(Place *place) {
  free(place->file);
  free(place->function);
  free(place->module);
  free(place->build_id);
  *place = (Place){0};
}
