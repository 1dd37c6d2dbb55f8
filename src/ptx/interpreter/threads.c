// Chooses threads: the corners of the launch, then the edges of each group that branches alike.
#include "ptx/interpreter/stage.h"

// Searches stop once this share of the steps is spent, to leave some for odd elements.
enum { SEARCH_PERCENT = 60 };

typedef struct Climbs {
  uint64_t done[MOST_CLIMBS];
  size_t count;
} Climbs;

static uint32_t common_length(const Path *a, const Path *b) {
  uint32_t length = 0;
  while (length < a->length && length < b->length && a->decisions[length] == b->decisions[length])
    length++;
  return length;
}

static void keep_path_if_new(Stage *stage) {
  const Path *path = stage->path;
  for (const Path *other = stage->paths; other < path; other++)
    if (other->length == path->length && common_length(other, path) == path->length) return;
  if (stage->path_count < MOST_PATHS) stage->path_count++;
}

void perform_thread(Stage *stage, ThreadId thread) {
  RehearsalResult *result = &stage->result;
  for (size_t index = 0; index < result->threads; index++)
    if (memcmp(&stage->performed[index], &thread, sizeof thread) == 0) return;
  if (!steps_left(stage) && !stage->is_dismissed) result->complete = false;
  if (!steps_left(stage) || result->threads == MOST_THREADS) return;
  stage->performed[result->threads++] = thread;
  stage->path = &stage->paths[stage->path_count];
  stage->path->thread = thread;
  stage->path->length = 0;
  run_thread(stage, thread, PURPOSE_PERFORM);
  keep_path_if_new(stage);
}

static bool may_search(const Stage *stage) {
  return steps_left(stage) > stage->most_steps / 100 * (100 - SEARCH_PERCENT);
}

static ThreadId with_coordinate(ThreadId thread, size_t coordinate, uint32_t value) {
  thread.at[coordinate] = value;
  return thread;
}

static void perform_corners(Stage *stage) {
  ThreadId first = {0}, last, middle, second = first, second_last;
  for (size_t coordinate = 0; coordinate < COORDINATES; coordinate++) {
    last.at[coordinate] = stage->sizes.at[coordinate] - 1;
    middle.at[coordinate] = stage->sizes.at[coordinate] / 2;
  }
  second_last = last;
  for (size_t block = 0; block < COORDINATES; block += 2) {
    size_t finest = last.at[block + 1] ? block + 1 : block;
    second.at[finest] += last.at[finest] != 0;
    second_last.at[finest] -= last.at[finest] != 0;
  }
  ThreadId chosen[] = {first, last, middle, second, second_last};
  for (size_t index = 0; index < COUNT_OF(chosen); index++) perform_thread(stage, chosen[index]);
  for (size_t coordinate = 0; coordinate < COORDINATES && may_search(stage); coordinate++) {
    perform_thread(stage, with_coordinate(first, coordinate, last.at[coordinate]));
    perform_thread(stage, with_coordinate(last, coordinate, 0));
  }
}

static bool follows(Stage *stage, ThreadId thread, Path *path, uint32_t length) {
  stage->path = path;
  stage->match_length = length;
  return may_search(stage) && run_thread(stage, thread, PURPOSE_MATCH);
}

// Moves each coordinate as far as the thread still starts like `path`. Performs the thread that is
// reached, and those just beyond it.
static void climb(Stage *stage, Path *path, uint32_t length, bool upwards) {
  ThreadId inside = path->thread, outside = inside;
  for (size_t coordinate = 0; coordinate < COORDINATES; coordinate++) {
    uint32_t *in = &inside.at[coordinate], *out = &outside.at[coordinate];
    *out = upwards ? stage->sizes.at[coordinate] - 1 : 0;
    if (*in == *out || follows(stage, with_coordinate(inside, coordinate, *out), path, length))
      *in = *out;
    while ((upwards ? *out - *in : *in - *out) > 1) {
      uint32_t between = ((uint64_t)*in + *out) / 2;
      *(follows(stage, with_coordinate(inside, coordinate, between), path, length) ? in : out) =
          between;
    }
  }
  perform_thread(stage, inside);
  for (size_t coordinate = COORDINATES; coordinate-- && may_search(stage);)
    perform_thread(stage, with_coordinate(inside, coordinate, outside.at[coordinate]));
}

static uint64_t hash_of_start(const Path *path, uint32_t length) {
  uint64_t hash = length;
  for (uint32_t index = 0; index < length; index++) hash = hash_mix(hash, path->decisions[index]);
  return hash;
}

static bool was_climbed(const Climbs *climbs, uint64_t hash) {
  for (size_t index = 0; index < climbs->count; index++)
    if (climbs->done[index] == hash) return true;
  return false;
}

// The earliest decision that sets some path apart from another, and has not been climbed.
static Path *next_fork(Stage *stage, const Climbs *climbs, uint32_t *shortest) {
  Path *best = NULL, *end = stage->paths + stage->path_count;
  *shortest = UINT32_MAX;
  for (Path *path = stage->paths; path < end; path++)
    for (const Path *other = stage->paths; other < end; other++) {
      uint32_t length = path == other ? UINT32_MAX : common_length(path, other) + 1;
      if (length > path->length || length >= *shortest ||
          was_climbed(climbs, hash_of_start(path, length)))
        continue;
      best = path;
      *shortest = length;
    }
  return best;
}

void perform_edge_threads(Stage *stage) {
  perform_corners(stage);
  Climbs climbs = {0};
  while (climbs.count < MOST_CLIMBS && may_search(stage)) {
    uint32_t length;
    Path *path = next_fork(stage, &climbs, &length);
    if (!path) break;
    climbs.done[climbs.count++] = hash_of_start(path, length);
    climb(stage, path, length, true);
    climb(stage, path, length, false);
  }
}
