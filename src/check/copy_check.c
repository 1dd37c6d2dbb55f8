#include "check/copy_check.h"

#include "check/address.h"
#include "check/caller.h"
#include "check/out_of_memory.h"

typedef struct End {
  const CopyEnd *end;
  const char *name;
  Address address;
} End;

typedef struct Ends {
  End list[2]; // the destination, then the source unless there is none
  size_t count;
} Ends;

static Ends judge_ends(const Copy *copy) {
  Ends ends = {0};
  HostMap map = {0};
  const End both[] = {{&copy->to, "destination", {0}}, {&copy->from, "source", {0}}};
  for (size_t i = 0; i < 2 && !copy_is_empty(copy); i++) {
    if (!both[i].end->side) continue;
    End *end = &ends.list[ends.count++];
    *end = both[i];
    end->address = address_judge(&map, end->end->address, generation_now());
  }
  host_map_free(&map);
  return ends;
}

static void detail_ends(Draft *draft, const Copy *copy, const Ends *ends) {
  const char *size =
      copy->height == 1 && copy->depth == 1 ? draft_format(draft, "%lu bytes", copy->width)
      : copy->depth == 1 ? draft_format(draft, "%lu rows of %lu bytes", copy->height, copy->width)
                         : draft_format(draft, "%lu slices of %lu rows of %lu bytes", copy->depth,
                                        copy->height, copy->width);
  DETAIL(draft, "call", "%s%s of %s %s", draft_call(draft, &copy->site),
         copy->site.family == FAMILY_LAUNCH ? ", with a node" : "", size,
         draft_where(draft, &copy->site, NULL));
  for (const End *end = ends->list; end < ends->list + ends->count; end++) {
    const char *pitch = copy->height > 1 ? draft_format(draft, ", pitch %lu", end->end->pitch) : "";
    DETAIL(draft, end->end == &copy->to ? "to" : "from", "%s%s",
           describe_address(draft, &end->address), pitch);
    if (end->address.class == ADDRESS_LIVE)
      draft_where(draft, &end->address.record.allocation.made, "allocated");
  }
}

static bool is_on_device(const Address *address) {
  return address->class == ADDRESS_LIVE && !memory_host_can_touch(address->record.allocation.kind);
}

static bool is_on_host(const Address *address) {
  return address->class == ADDRESS_HOST ||
         (address->class == ADDRESS_LIVE && memory_is_on_host(address->record.allocation.kind));
}

static bool contradicts(const End *end) {
  if (end->end->side == SIDE_HOST) return is_on_device(&end->address);
  return end->end->side == SIDE_DEVICE && end->address.class == ADDRESS_HOST;
}

static const char *side_word(const End *end, bool as_claimed) {
  bool host = end->end->side == SIDE_HOST;
  if (!as_claimed && (is_on_host(&end->address) || is_on_device(&end->address)))
    host = is_on_host(&end->address);
  return host ? "Host" : "Device";
}

static const char *direction_fix(Draft *draft, const Ends *ends, const End *wrong) {
  const End *to = &ends->list[0], *from = &ends->list[ends->count - 1];
  if (wrong->address.host == HOST_GLOBAL &&
      names_is_device_shadow(draft_names(draft), wrong->address.value))
    return "A __device__ variable has no address on the host. Use cudaMemcpyToSymbol, "
           "cudaMemcpyFromSymbol or cudaGetSymbolAddress.";
  if (wrong == from && is_on_device(&to->address) && to->address.record.allocation.name &&
      to->address.record.allocation.size == sizeof(void *))
    return "To store a device pointer in the variable, pass the pointer's address, with &.";
  if (address_holds_device_pointers(&wrong->address) && is_on_host(&to->address) &&
      is_on_host(&from->address))
    return draft_format(
        draft, "The %s is the address of a device pointer. Pass the pointer itself, without &.",
        wrong->name);
  if (ends->count == 1) return "Pass the device pointer. For host memory use memset or memcpy.";
  if (is_on_host(&to->address) && is_on_host(&from->address))
    return draft_format(draft,
                        "Both ends are on the host. Pass the pointer from cudaMalloc as the %s.",
                        wrong->name);
  return draft_format(draft,
                      "For these pointers the kind is cudaMemcpy%sTo%s. If the kind is right, the "
                      "pointers are not: the destination comes first.",
                      side_word(from, false), side_word(to, false));
}

static bool explain_direction(Draft *draft, const Copy *copy, const Ends *ends, bool accepted) {
  const End *to = &ends->list[0], *from = &ends->list[ends->count ? ends->count - 1 : 0];
  if (!ends->count || (!contradicts(to) && !contradicts(from))) return false;
  if (!draft_begin(draft, CHECK_COPY_DIRECTION)) return true;
  const End *wrong = contradicts(to) ? to : from;
  const char *call = draft_call(draft, &copy->site),
             *place = is_on_host(&wrong->address) ? "host" : "device";
  if (ends->count == 1)
    SAY(draft, "%s cannot use its %s, which is %s memory.", call, wrong->name, place);
  else
    SAY(draft, "%s is told to copy %s to %s, but its %s is %s memory.", call,
        side_word(from, true)[0] == 'H' ? "host" : "device",
        side_word(to, true)[0] == 'H' ? "host" : "device", wrong->name, place);
  detail_ends(draft, copy, ends);
  if (accepted) {
    draft->finding->severity = SEVERITY_WARNING;
    DETAIL(draft, "note",
           "This driver went by the addresses and made the copy. CUDA does not promise that.");
  }
  DETAIL(draft, "fix", "%s", direction_fix(draft, ends, wrong));
  return true;
}

static bool explain_freed(Draft *draft, const Copy *copy, const Ends *ends) {
  for (const End *end = ends->list; end < ends->list + ends->count; end++) {
    if (end->address.class != ADDRESS_FREED) continue;
    if (!draft_begin(draft, CHECK_FREED_POINTER)) return true;
    bool in_graph = copy->site.family == FAMILY_LAUNCH;
    SAY(draft, "The %s of %s is memory that was freed.", end->name,
        in_graph ? "a graph's copy or memset" : draft_call(draft, &copy->site));
    detail_ends(draft, copy, ends);
    detail_freed(draft, &end->address.record);
    if (copy->entered)
      DETAIL(draft, "node", "set by %s",
             draft_call_where(draft, &(CallSite){.stack = copy->entered}, "copied"));
    DETAIL(draft, "fix", "%s", freed_fix(draft, &end->address.record, in_graph));
    return true;
  }
  return false;
}

const char *element_size_hint(Draft *draft, uint64_t asked, uint64_t there) {
  uint64_t ratio = there && asked % there == 0 ? asked / there : 0;
  if (ratio != 2 && ratio != 4 && ratio != 8 && ratio != 12 && ratio != 16) return NULL;
  return draft_format(draft,
                      "That is %lu times too much. Is a sizeof missing from one size, or applied "
                      "twice to the other?",
                      ratio);
}

static bool explain_pitch(Draft *draft, const Copy *copy, const Ends *ends) {
  for (const End *end = ends->list; end < ends->list + ends->count; end++) {
    if (copy->height * copy->depth < 2 || end->end->pitch >= copy->width) continue;
    if (!draft_begin(draft, CHECK_COPY_BOUNDS)) return true;
    SAY(draft, "The %s pitch of %s is %lu bytes, less than its rows of %lu bytes.", end->name,
        draft_call(draft, &copy->site), end->end->pitch, copy->width);
    detail_ends(draft, copy, ends);
    DETAIL(draft, "fix",
           "A pitch is the distance between rows in bytes, not in elements, and is at least the "
           "width.");
    return true;
  }
  return false;
}

// Neighbouring mappings form one buffer.
static uint64_t room_from(uint64_t address, const Allocation *allocation) {
  Allocation last = *allocation, next;
  while (last.kind == MEMORY_MAPPED && allocation_find(allocation_end(&last), &next) &&
         next.kind == MEMORY_MAPPED)
    last = next;
  return address < allocation->start || address > allocation_end(&last)
             ? 0
             : allocation_end(&last) - address;
}

static bool explain_bounds(Draft *draft, const Copy *copy, const Ends *ends) {
  for (const End *end = ends->list; end < ends->list + ends->count; end++) {
    Allocation allocation;
    uint64_t address = end->end->address, asked = copy_span(copy, end->end);
    if ((end->address.class != ADDRESS_LIVE && end->address.class != ADDRESS_VAGUE) ||
        !address_near_allocation(address, &allocation) || allocation.kind == MEMORY_GRAPH)
      continue;
    uint64_t there = room_from(address, &allocation);
    if (asked <= there) continue;
    if (!draft_begin(draft, CHECK_COPY_BOUNDS)) return true;
    const char *call = draft_call(draft, &copy->site),
               *hint = element_size_hint(draft, asked, there);
    if (address == allocation.start)
      SAY(draft, "%s needs %lu bytes of its %s, which has %lu.", call, asked, end->name, there);
    else
      SAY(draft, "%s needs %lu bytes of its %s from byte %ld on, and the allocation has %lu.", call,
          asked, end->name, (int64_t)(address - allocation.start), allocation.size);
    detail_ends(draft, copy, ends);
    if (copy->height * copy->depth > 1 && end->end->pitch)
      DETAIL(draft, "rows", "%lu are asked for, and at that pitch it has %lu",
             copy->height * copy->depth, there / end->end->pitch);
    if (end->address.class != ADDRESS_LIVE)
      DETAIL(draft, "memory", "%s", describe_allocation(draft, &allocation, "allocated"));
    DETAIL(draft, "fix", "%s",
           hint ? hint
                : "Nothing was written. Make the size and the offset fit the allocation; sizes are "
                  "in bytes.");
    return true;
  }
  return false;
}

static bool explain_bad_end(Draft *draft, const Copy *copy, const Ends *ends) {
  for (const End *end = ends->list; end < ends->list + ends->count; end++) {
    if (end->address.class != ADDRESS_NULL && end->address.class != ADDRESS_UNMAPPED) continue;
    if (!draft_begin(draft, CHECK_API_ERROR)) return true;
    bool null = end->address.class == ADDRESS_NULL;
    SAY(draft, "The %s of %s is %s.", end->name, draft_call(draft, &copy->site),
        null ? "a null pointer" : "not mapped");
    detail_ends(draft, copy, ends);
    if (null) detail_failed_allocation(draft);
    DETAIL(draft, "fix", "Allocate it first, and check that the allocation succeeded.");
    return true;
  }
  return false;
}

bool explain_copy(Draft *draft, const Copy *copy) {
  Ends ends = judge_ends(copy);
  return explain_freed(draft, copy, &ends) || explain_bad_end(draft, copy, &ends) ||
         explain_pitch(draft, copy, &ends) || explain_direction(draft, copy, &ends, false) ||
         explain_bounds(draft, copy, &ends);
}

bool explain_freed_end(Draft *draft, const Copy *copy) {
  Ends ends = judge_ends(copy);
  return explain_freed(draft, copy, &ends);
}

bool explain_copy_crash(Draft *draft, const Copy *copy, uint64_t address) {
  Ends ends = judge_ends(copy);
  for (const End *end = ends.list; end < ends.list + ends.count; end++) {
    uint64_t offset = address - end->end->address, asked = copy_span(copy, end->end);
    if (end->address.class != ADDRESS_HOST || offset >= asked) continue;
    if (!draft_begin(draft, CHECK_COPY_BOUNDS)) return true;
    SAY(draft, "%s needs %lu bytes of its %s in host memory, and crashed at byte %lu.",
        draft_call(draft, &copy->site), asked, end->name, offset);
    detail_ends(draft, copy, &ends);
    DETAIL(draft, "fix",
           "The host buffer is too small or read-only. Pass the array, not the address of its "
           "pointer, and its size in bytes.");
    return true;
  }
  return false;
}

static bool host_end_is_on_device(const CopyEnd *end) {
  Allocation allocation;
  return end->side == SIDE_HOST && allocation_find(end->address, &allocation) &&
         !memory_host_can_touch(allocation.kind);
}

bool copy_kind_may_be_accepted(const Copy *copy) {
  const CopyEnd *ends[] = {&copy->to, &copy->from};
  Allocation allocation;
  for (size_t i = 0; i < 2; i++)
    if (ends[i]->side == SIDE_DEVICE && !allocation_find(ends[i]->address, &allocation))
      return false;
  return host_end_is_on_device(&copy->to) || host_end_is_on_device(&copy->from);
}

void check_accepted_copy(const Copy *copy) {
  if ((!host_end_is_on_device(&copy->to) && !host_end_is_on_device(&copy->from)) ||
      caller_of(copy->site.stack) == CALLER_VENDOR)
    return;
  Draft draft = {.site = copy->site};
  if (!draft_repeats(&draft, CHECK_COPY_DIRECTION)) {
    Ends ends = judge_ends(copy);
    explain_direction(&draft, copy, &ends, true);
  }
  draft_end(&draft);
}
