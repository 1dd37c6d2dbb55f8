#include "dryrun/driver/space.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/numbers.h"
#include "dryrun/stop.h"

enum { LEAST_REGION = 128 * GRANULE, UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

// Never unmapped, so a freed device address goes on faulting.
typedef struct Region {
  Span span;
  struct Region *next;
  bool used[]; // for each granule
} Region;

static Region *regions;

size_t slots_take(bool *used, size_t count, size_t need, size_t first, size_t step) {
  for (size_t at = first; at + need <= count;) {
    const bool *taken = memchr(used + at, true, need);
    if (!taken) {
      memset(used + at, true, need);
      return at;
    }
    const bool *vacant = memchr(taken, false, used + count - taken);
    if (!vacant) break;
    at = first + round_up(vacant - used - first, step);
  }
  return count;
}

static Region *create_region(size_t size) {
  // The spare granule aligns the base, and leaves bytes before it that fault.
  void *reserved = mmap(NULL, size + GRANULE, PROT_NONE, UNBACKED, -1, 0);
  if (reserved == MAP_FAILED) return NULL;
  void *shadow = mmap(NULL, size, PROT_READ | PROT_WRITE, UNBACKED, -1, 0);
  if (shadow == MAP_FAILED) {
    munmap(reserved, size + GRANULE);
    return NULL;
  }
  madvise(shadow, size, MADV_DONTDUMP);
  Region *region = zeroed(sizeof *region + size / GRANULE);
  region->span = (Span){round_up((uintptr_t)reserved + 1, GRANULE), size, shadow};
  return region;
}

static bool take_from(Region *region, size_t size, size_t alignment, Span *span) {
  Span whole = region->span;
  size_t first = (round_up(whole.base, alignment) - whole.base) / GRANULE;
  size_t offset = GRANULE * slots_take(region->used, whole.size / GRANULE, size / GRANULE, first,
                                       alignment / GRANULE);
  *span = (Span){whole.base + offset, size, whole.shadow + offset};
  return offset < whole.size;
}

bool space_take(size_t size, size_t alignment, Span *span) {
  const size_t beyond_any_host = (size_t)1 << 46;
  if (size >= beyond_any_host || alignment >= beyond_any_host) return false;
  Region **link = &regions;
  for (; *link; link = &(*link)->next)
    if (take_from(*link, size, alignment, span)) return true;
  *link = create_region(max_u64(size + alignment - GRANULE, LEAST_REGION));
  return *link && take_from(*link, size, alignment, span);
}

static void replace_mapping(void *address, size_t size, int protection) {
  if (mmap(address, size, protection, UNBACKED | MAP_FIXED, -1, 0) == MAP_FAILED)
    stop("the simulator ran out of memory mappings.");
}

void space_give_back(Span span) {
  Region *region = regions;
  while (span.base - region->span.base >= region->span.size) region = region->next;
  memset(region->used + (span.base - region->span.base) / GRANULE, false, span.size / GRANULE);
  replace_mapping((void *)span.base, span.size, PROT_NONE);
  space_unshare(span.shadow, span.size);
}

bool space_open_to_host(Span span) {
  return mprotect((void *)span.base, span.size, PROT_READ | PROT_WRITE) == 0;
}

bool space_share(unsigned char *shadow, size_t size, int file, size_t offset) {
  return mmap(shadow, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset) == shadow;
}

void space_unshare(unsigned char *shadow, size_t size) {
  replace_mapping(shadow, size, PROT_READ | PROT_WRITE);
  madvise(shadow, size, MADV_DONTDUMP);
}

int space_create_file(size_t size) {
  enum { CLOSE_ON_EXEC = 1 }; // glibc before 2.27 has neither the function nor its flags
  int file = syscall(SYS_memfd_create, "cuwhy-dry-run", CLOSE_ON_EXEC);
  if (file < 0 || ftruncate(file, size) == 0) return file;
  close(file);
  return -1;
}
