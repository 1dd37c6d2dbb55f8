#include "track/contents.h"

#include "base/numbers.h"
#include "track/caps.h"

#include <stdlib.h>

enum { MOST_PIECES = 1 << 14 }; // bounds the cost of an insertion

static atomic_size_t bytes_held;

static bool reserve_bytes(size_t size) {
  if (atomic_fetch_add(&bytes_held, size) + size <= MOST_CONTENT_BYTES) return true;
  bytes_held -= size;
  limit_reached(LIMIT_CONTENTS);
  return false;
}

Blob *blob_new(const void *bytes, size_t size) {
  if (!reserve_bytes(sizeof(Blob) + size)) return NULL;
  Blob *blob = malloc(sizeof *blob + size);
  if (!blob) {
    bytes_held -= sizeof(Blob) + size;
    return NULL;
  }
  *blob = (Blob){.references = 1, .size = size};
  memcpy(blob->bytes, bytes, size);
  return blob;
}

void blob_release(Blob *blob) {
  if (!blob || --blob->references) return;
  bytes_held -= sizeof(Blob) + blob->size;
  free(blob);
}

static uint64_t piece_end(const Piece *piece) { return piece->offset + piece->size; }

Piece piece_clip(const Piece *piece, uint64_t offset, uint64_t size) {
  Piece part = *piece;
  part.offset = max_u64(piece->offset, offset);
  part.size = min_u64(piece_end(piece), offset + size) - part.offset;
  part.blob_offset += part.offset - piece->offset;
  return part;
}

void piece_read(const Piece *piece, unsigned char *bytes) {
  const Blob *blob = piece->blob;
  if (!blob->repeats) memcpy(bytes, blob->bytes + piece->blob_offset, piece->size);
  for (uint64_t i = 0; blob->repeats && i < piece->size; i++)
    bytes[i] = blob->bytes[(piece->blob_offset + i) % blob->size];
}

size_t contents_search(const Contents *contents, uint64_t offset) {
  size_t low = 0, high = contents ? contents->count : 0;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (piece_end(&contents->pieces[middle]) <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool insert(Contents **contents, size_t at, const Piece *piece) {
  Contents *list = *contents;
  size_t count = list ? list->count : 0;
  if (!list || count == list->capacity) {
    size_t more = max_u64(count, 1);
    if (count >= MOST_PIECES || !reserve_bytes(more * sizeof(Piece))) return false;
    if (!(list = realloc(list, sizeof *list + (count + more) * sizeof(Piece)))) {
      bytes_held -= more * sizeof(Piece);
      return false;
    }
    list->capacity = count + more;
    *contents = list;
  }
  memmove(&list->pieces[at + 1], &list->pieces[at], (count - at) * sizeof(Piece));
  list->pieces[at] = *piece;
  list->count = count + 1;
  piece->blob->references++;
  return true;
}

bool contents_erase(Contents **contents, uint64_t offset, uint64_t size) {
  Contents *list = *contents;
  uint64_t end = offset + size;
  size_t first = contents_search(list, offset);
  if (!list || first == list->count || list->pieces[first].offset >= end) return true;
  if (list->pieces[first].offset < offset) {
    Piece whole = list->pieces[first];
    list->pieces[first++].size = offset - whole.offset;
    if (piece_end(&whole) > end) {
      Piece rest = piece_clip(&whole, end, piece_end(&whole) - end);
      return insert(contents, first, &rest);
    }
  }
  size_t last = first;
  while (last < list->count && piece_end(&list->pieces[last]) <= end)
    blob_release(list->pieces[last++].blob);
  Piece *kept = &list->pieces[last];
  if (last < list->count && kept->offset < end)
    *kept = piece_clip(kept, end, piece_end(kept) - end);
  memmove(&list->pieces[first], kept, (list->count - last) * sizeof(Piece));
  list->count -= last - first;
  return true;
}

bool contents_put(Contents **contents, const Piece *piece) {
  bool whole = contents_erase(contents, piece->offset, piece->size);
  return piece->blob && insert(contents, contents_search(*contents, piece->offset), piece) && whole;
}

void contents_free(Contents *contents) {
  if (!contents) return;
  for (size_t i = 0; i < contents->count; i++) blob_release(contents->pieces[i].blob);
  bytes_held -= contents->capacity * sizeof(Piece);
  free(contents);
}
