#include "check/overflow.h"

const char *overflow_position(Draft *draft, int64_t offset, uint64_t size) {
  if (offset < 0) return draft_format(draft, "byte %ld, before the start", offset);
  if ((uint64_t)offset < size) return draft_format(draft, "byte %ld, running over the end", offset);
  if ((uint64_t)offset == size) return draft_format(draft, "byte %ld, just past the end", offset);
  return draft_format(draft, "byte %ld, %lu bytes past the end", offset, offset - size);
}

static uint64_t thread_count(const LaunchShape *shape) {
  uint64_t count = 1;
  for (int i = 0; i < 3; i++) count *= (uint64_t)shape->grid[i] * shape->block[i];
  return count;
}

static bool size_is_an_argument(const Launch *launch, uint64_t size) {
  for (size_t at = 0; at + 4 <= launch->shape.argument_bytes; at += 4) {
    uint32_t value;
    memcpy(&value, launch->shape.arguments + at, sizeof value);
    if (value == size) return true;
  }
  return false;
}

static const char *overflow_fix(Draft *draft, const Launch *launch, const Sighting *sighting) {
  const Allocation *allocation = &sighting->allocation;
  uint64_t size = allocation->size, width = sighting->access.size ? sighting->access.size : 1;
  uint64_t threads = thread_count(&launch->shape),
           skipped = sighting->access.base - allocation->start;
  int64_t farthest = (int64_t)(sighting->farthest - allocation->start);
  uint64_t needed = farthest + width, index = (sighting->farthest - sighting->access.base) / width;
  if (farthest < -(1L << 30)) return "A 32-bit index has overflowed. Compute it in size_t.";
  if (farthest < 0)
    return "An index is negative. Test the lower bound, as at the first cell of a stencil.";
  if (UINT32_MAX - index < 1 << 20)
    return "An unsigned index has wrapped below zero. Test it before subtracting.";
  if (skipped && skipped < size)
    return draft_format(draft,
                        "The pointer starts %lu bytes into the allocation, which leaves %lu. Pass "
                        "the length that is left.",
                        skipped, size - skipped);
  if (width > 1 && (needed == size * width || size_is_an_argument(launch, size)))
    return draft_format(draft,
                        "The allocation has %lu bytes, which is the number of elements. Multiply "
                        "its size by sizeof the element.",
                        size);
  if (size == sizeof(void *) && needed > 4 * size)
    return "The allocation has the size of a pointer. Was sizeof applied to one?";
  if (index + 1 == threads && threads - size / width < launch->shape.block[0])
    return draft_format(
        draft,
        "The launch has %lu threads for %lu elements. Test `index < count` before the access.",
        threads, size / width);
  if (needed == size + width)
    return "The buffer is one element short, or the index one too large. Check the size, the bound "
           "(< rather than <=) and any + 1.";
  return draft_format(draft,
                      "The launch needs at least %lu bytes of this buffer. Check its size against "
                      "the index's arithmetic.",
                      needed);
}

void describe_overflow(Draft *draft, const Launch *launch, const Sightings *overflows) {
  const Sighting *first = &overflows->list[0];
  for (const Sighting *other = first; other < overflows->list + overflows->count; other++)
    if (other->access.kind != ACCESS_READ && first->access.kind == ACCESS_READ) first = other;
  const Access *access = &first->access;
  const Allocation *allocation = &first->allocation;
  int64_t offset = (int64_t)(access->address - allocation->start);
  SAY(draft, "Kernel %s %s %s an allocation of %lu bytes.", kernel_signature(draft, launch->kernel),
      access->kind == ACCESS_READ ? "reads" : "writes",
      offset < 0 ? "before the start of" : "past the end of", allocation->size);
  detail_launch(draft, launch);
  DETAIL(draft, "pointer", "%s", name_pointer(draft, launch, &first->origin).text);
  add_pointer_path(draft, launch, &first->origin);
  DETAIL(draft, "memory", "%s", describe_allocation(draft, allocation, "allocated"));
  detail_access(draft, launch, access);
  DETAIL(draft, "", "at %s%s", overflow_position(draft, offset, allocation->size),
         first->lands_in_neighbour ? ", inside another allocation, so the GPU raises no error"
                                   : "");
  if (access->size && offset % access->size == 0)
    DETAIL(draft, "", "that is index %ld of %lu, counting in %u-byte elements",
           offset / access->size, allocation->size / access->size, access->size);
  for (const Sighting *other = overflows->list; other < overflows->list + overflows->count; other++)
    if (other != first)
      DETAIL(draft, "also", "%s, at %s of %lu", name_pointer(draft, launch, &other->origin).text,
             overflow_position(draft, (int64_t)(other->access.address - other->allocation.start),
                               other->allocation.size),
             other->allocation.size);
  DETAIL(draft, "fix", "%s", overflow_fix(draft, launch, first));
}
