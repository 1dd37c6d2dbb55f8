#include "names/frames.h"

#include <stdlib.h>

static size_t first_with_owner(const Frames *frames, Owner owner) {
  size_t i = 0;
  while (i < frames->count && frames->at[i].owner != owner) i++;
  return i;
}

// With no lines, a thread's function may have been inlined into std::thread's template: the
// address is then the user's, though the function's name is not.
static void locate_in_template(Names *names, const Frames *frames, Site *site) {
  for (size_t i = frames->count; i-- > 0;) {
    const Frame *frame = &frames->at[i];
    if (frame->owner != OWNER_HEADER || frame->place.file) continue;
    Place address = frame->place;
    address.function = NULL;
    site->location = place_copy(&address);
    site->call = frames_call_name(names, frames, i);
    return;
  }
}

// Takes the places out of `frames`.
static void fill_site(Names *names, Frames *frames, Site *site) {
  frames_find_owners(names, frames);
  size_t user = first_with_owner(frames, OWNER_USER);
  if (user < frames->count) {
    site->location = place_copy(&frames->at[user].place);
    site->call = frames_call_name(names, frames, user);
  } else {
    locate_in_template(names, frames, site);
  }
  if (site->location.module && !site->location.line) session_lacks(names, LACK_LINES);

  site->frames = frames->count ? calloc(frames->count, sizeof *site->frames) : NULL;
  for (size_t i = 0; site->frames && i < frames->count; i++) {
    if (frames->at[i].owner == OWNER_CUWHY) continue;
    site->frames[site->frame_count++] = frames->at[i].place;
    frames->at[i].place = (Place){0};
  }
}

void names_site(Names *names, const uintptr_t *returns, size_t count, Site *site) {
  *site = (Site){0};
  Frames frames = {0};
  frames_of_returns(names, returns, count, &frames);
  fill_site(names, &frames, site);
  frames_free(&frames);
}

bool names_site_offline(Names *names, const char *debug_file, const Place *stack, size_t count,
                        Site *site) {
  *site = (Site){0};
  Frames frames = {0};
  bool found = frames_of_log(names, debug_file, stack, count, &frames);
  if (found) fill_site(names, &frames, site);
  frames_free(&frames);
  return found;
}

void site_free(Site *site) {
  place_free(&site->location);
  free(site->call);
  for (size_t i = 0; i < site->frame_count; i++) place_free(&site->frames[i]);
  free(site->frames);
  *site = (Site){0};
}
