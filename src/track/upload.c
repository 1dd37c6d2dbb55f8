#include "track/upload.h"

#include "base/allowance.h"
#include "base/numbers.h"
#include "base/options.h"
#include "track/extents.h"
#include "track/knowledge.h"

enum {
  ALWAYS_KEPT = 8 << 10,       // uploads up to this size are searched and kept whole
  THOROUGH_UPLOADS = 2,        // an allocation's first ones get more care, while it is affordable:
  THOROUGH_SEARCHED = 4 << 20, // they are searched whole, and kept whole if they hold pointers,
  THOROUGH_KEPT = 256 << 10,   // or if they are as small as this
  END_BYTES = 2 << 10,         // the rest keep their two ends
  SAMPLES = 16,                // and are searched at so many places
  WINDOW_BYTES = 256,          // which are this long; so is what is kept around a stray pointer
  MOST_WINDOWS = 14,
};

// In KB. After the first 64 MB, searching gets about 0.5% of the time.
static Allowance thorough = {.start = 64 << 10, .most_saved = 8 << 10, .ns_a_unit = 20000};

typedef struct Search {
  const unsigned char *bytes;
  SearchRanges ranges;
  uint64_t skew; // pointers are aligned where they land, not where they come from
  uint64_t device_pointers, other_pointers;
  uint64_t windows[MOST_WINDOWS], window_count;
  uint64_t last_start, last_size; // of the allocation last hit
} Search;

static bool is_device_pointer(Search *search, uint64_t word) {
  if (word - search->last_start < search->last_size) return true;
  if (!extents_ever_near(word)) return false;
  lock_read(&allocations_lock);
  Nearby near = allocations_near_locked(word);
  Allocation *reached[] = {near.at, near.below, near.above}; // one-based and end pointers too
  for (size_t i = 0; i < COUNT_OF(reached); i++)
    if (reached[i]) knowledge_mark_locked(reached[i], MEMORY_ESCAPED);
  if (near.at) {
    search->last_start = near.at->start;
    search->last_size = near.at->size;
  }
  unlock_read(&allocations_lock);
  return near.at;
}

static void search_part(Search *search, uint64_t from, uint64_t to) {
  if (to < search->skew) return;
  const unsigned char *bytes = search->bytes + search->skew;
  size_t words = (to - search->skew) / 8;
  for (size_t i = from / 8; (i = pointer_search(bytes, i, words, &search->ranges)) < words; i++) {
    if (is_device_pointer(search, word_at(bytes, 8 * i))) {
      search->device_pointers++;
      continue;
    }
    search->other_pointers++;
    uint64_t at = search->skew + 8 * i, count = search->window_count;
    if (count < MOST_WINDOWS && at >= END_BYTES &&
        (!count || at >= search->windows[count - 1] + WINDOW_BYTES))
      search->windows[search->window_count++] = at - WINDOW_BYTES / 2;
  }
}

static void search_samples(Search *search, uint64_t size) {
  search_part(search, 0, END_BYTES);
  for (uint64_t i = 1; i < SAMPLES; i++) {
    uint64_t at = size / SAMPLES * i;
    search_part(search, at, at + WINDOW_BYTES);
  }
  search_part(search, size - END_BYTES, size);
  knowledge_hidden_pointers();
}

void upload_store(uint64_t to, uint64_t size, Piece *pieces, size_t count, unsigned flags) {
  lock_write(&allocations_lock);
  uint64_t now = generation_advance();
  Allocation *target = allocations_near_locked(to).at;
  if (target) {
    uint64_t offset = to - target->start;
    bool on_record = contents_erase(&target->contents, offset, size);
    for (size_t i = 0; i < count && size <= target->size - offset; i++) {
      pieces[i].offset += offset;
      pieces[i].generation = now;
      on_record &= contents_put(&target->contents, &pieces[i]);
    }
    bool is_first = !target->short_by && !(target->flags & (MEMORY_WRITTEN | MEMORY_PATCHED));
    bool is_copy = count && pieces[0].blob && !pieces[0].blob->repeats;
    if (is_first && is_copy && flags == MEMORY_WRITTEN && !offset && size > 8 &&
        (target->size == 4 * size || target->size == 8 * size))
      target->short_by = (uint8_t)(target->size / size);
    else
      target->flags |= on_record && !target->short_by ? flags : MEMORY_WRITTEN;
    target->uploads += size > ALWAYS_KEPT && target->uploads < THOROUGH_UPLOADS;
  }
  unlock_write(&allocations_lock);
  for (size_t i = 0; i < count; i++) blob_release(pieces[i].blob);
}

static bool deserves_care(const Allocation *target, uint64_t size) {
  if (size > THOROUGH_SEARCHED || target->uploads >= THOROUGH_UPLOADS || !allowance_open(&thorough))
    return false;
  allowance_spend(&thorough, size >> 10);
  return true;
}

// Fills in the offsets and sizes of what to keep.
static size_t choose_pieces(const Search *search, uint64_t size, bool whole, Piece *pieces) {
  size_t count = 0;
  pieces[count++] = (Piece){.size = whole ? size : END_BYTES};
  if (whole) return count;
  for (size_t i = 0; i < search->window_count; i++)
    if (search->windows[i] + WINDOW_BYTES <= size)
      pieces[count++] = (Piece){.offset = search->windows[i], .size = WINDOW_BYTES};
  pieces[count++] = (Piece){.offset = size - END_BYTES, .size = END_BYTES};
  return count;
}

void upload_record(const Allocation *target, uint64_t to, const unsigned char *bytes, uint64_t size,
                   bool certain, const CallSite *site) {
  Search search = {.bytes = bytes, .ranges = extents_search_ranges(), .skew = -to % 8};
  bool careful = size <= ALWAYS_KEPT || options.scan == SCAN_FULL || deserves_care(target, size);
  if (careful)
    search_part(&search, 0, size);
  else
    search_samples(&search, size);
  if (!certain) knowledge_hidden_pointers();

  bool has_pointers = search.device_pointers || search.other_pointers;
  bool whole = careful && size <= (has_pointers ? THOROUGH_SEARCHED : THOROUGH_KEPT);
  Piece pieces[MOST_WINDOWS + 2];
  size_t count = choose_pieces(&search, size, whole, pieces);
  for (size_t i = 0; i < count; i++) {
    Blob *blob = pieces[i].blob = blob_new(bytes + pieces[i].offset, pieces[i].size);
    pieces[i].certain = certain;
    if (!blob) continue;
    blob->site = *site;
    blob->source = (uintptr_t)bytes;
    blob->written_size = size;
  }
  bool only_pointers = whole && certain && 8 * search.device_pointers == size;
  upload_store(to, size, pieces, count, only_pointers ? MEMORY_PATCHED : MEMORY_WRITTEN);
}
