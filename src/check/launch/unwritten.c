#include "check/launch/unwritten.h"

#include "base/numbers.h"
#include "check/analysis/caller.h"
#include "check/wording/describe_launch.h"
#include "check/wording/mistake.h"
#include "check/wording/pointer_name.h"
#include "track/process/unseen.h"

void detail_unwritten_buffer(Draft *draft, const Allocation *buffer, const char *advice) {
  DETAIL(draft, "memory", "%s", describe_allocation(draft, buffer, "allocated"));
  if ((draft->finding->caused_by = buffer->missed_by))
    DETAIL(draft, "cause", "The call of finding %u should have written it, but failed.",
           buffer->missed_by);
  else
    DETAIL(draft, "fix", "%s", advice);
}

static void detail_member(Draft *draft, const Launch *launch, const BadAccess *read) {
  Origin origin = read->origin;
  PointerName name = {0};
  if (origin.hop_count < MOST_ORIGIN_HOPS) {
    origin.hops[origin.hop_count++] =
        (Hop){read->access.address, (int64_t)(read->access.address - read->access.base), 0};
    name = name_pointer(draft, launch, &origin);
  }
  DETAIL(draft, "", "of %s; only pointers were ever copied in",
         name.has_debug_info
             ? name.text
             : draft_format(draft, "byte %lu", read->access.address - read->allocation.start));
}

const char *advice_for_short_write(Draft *draft, const Delivery *write) {
  const char *call = draft_call_where(draft, &write->site, "copied");
  if (write->size == sizeof(void *))
    return draft_format(
        draft, "%s wrote only 8 bytes, the size of a pointer. Was sizeof applied to one?", call);
  return draft_format(draft,
                      "%s wrote only %lu bytes, which is the number of elements. Multiply its size "
                      "by sizeof the element.",
                      call, write->size);
}

static const char *advice_for(Draft *draft, const BadAccess *read) {
  const Allocation *buffer = &read->allocation;
  if (read->unwritten == ONLY_POINTERS_WRITTEN)
    return "Copy the whole structs first, then store the device pointers in them.";
  if (read->unwritten == NEVER_WRITTEN)
    return "cudaMalloc does not fill memory. Copy the input to it, or clear it with cudaMemset.";
  bool is_pointer_size = buffer->short_by == SHORT_BY_POINTER_SIZE;
  Delivery upload = {.size = is_pointer_size ? sizeof(void *) : buffer->size / buffer->short_by};
  knowledge_delivery(buffer->start, &upload);
  return advice_for_short_write(draft, &upload);
}

bool check_unwritten_reads(const Launch *launch, const Judgement *judgement,
                           const LaunchWrites *writes) {
  bool reads_any = false;
  const BadAccesses *reads = &judgement->unwritten;
  Draft draft = {0};
  for (const BadAccess *read = reads->list; read < reads->list + reads->count; read++) {
    // A kernel that also writes a buffer may be the one that fills it.
    if (writes_may_reach(writes, &read->allocation)) continue;
    reads_any = true;
    knowledge_mark(read->allocation.start, MEMORY_SAID_UNWRITTEN);
    if (draft.finding) {
      DETAIL(&draft, "also", "%s", name_pointer(&draft, launch, &read->origin).text);
      continue;
    }
    if (unseen_activity_possible() || !draft_begin_launch(&draft, CHECK_UNWRITTEN_MEMORY, launch))
      break;
    draft.mistake = mistake_with_call(&draft, mistake_in_access(&draft, launch, read),
                                      read->allocation.made.stack);
    bool patched = read->unwritten == ONLY_POINTERS_WRITTEN;
    SAY(&draft, "Kernel %s reads %s that no copy, memset or kernel has written.",
        kernel_signature(&draft, launch->kernel),
        read->unwritten == NEVER_WRITTEN ? "a buffer" : "a part of a buffer");
    detail_launch(&draft, launch);
    DETAIL(&draft, "pointer", "%s", name_pointer(&draft, launch, &read->origin).text);
    add_pointer_path(&draft, launch, &read->origin);
    detail_access(&draft, launch, &read->access);
    if (patched) detail_member(&draft, launch, read);
    detail_unwritten_buffer(&draft, &read->allocation, advice_for(&draft, read));
  }
  draft_end(&draft);
  return reads_any;
}

bool copy_ends_on_host(const Copy *copy) {
  Allocation target;
  DriverRange unseen;
  if (allocation_find(copy->to.address, &target)) return memory_is_on_host(target.kind);
  return copy->to.side == SIDE_HOST ||
         (copy->to.side == SIDE_ANY && !driver_range_of(copy->to.address, &unseen));
}

void check_unwritten_download(const Copy *copy) {
  Allocation source;
  if (copy->from.side == SIDE_NONE || copy_is_empty(copy) ||
      !allocation_find(copy->from.address, &source) || source.flags & MEMORY_WRITTEN ||
      !copy_ends_on_host(copy) || knowledge_unwritten(copy->from.address, 1) != NEVER_WRITTEN)
    return;
  if (caller_of(copy->site.stack) == CALLER_VENDOR || unseen_activity_possible()) {
    knowledge_mark(source.start, MEMORY_WRITTEN); // so as not to ask again
    return;
  }
  Draft draft = {.site = copy->site};
  if (draft_begin(&draft, CHECK_UNWRITTEN_MEMORY)) {
    SAY(&draft, "%s copies back a buffer that no copy, memset or kernel has written.",
        draft_call(&draft, &copy->site));
    DETAIL(&draft, "copy", "%lu bytes %s", copy_bytes(copy),
           draft_where(&draft, &copy->site, NULL));
    detail_unwritten_buffer(
        &draft, &source,
        "Check that a kernel is launched with this buffer as its output, and that the "
        "copy names the right buffer.");
  }
  draft_end(&draft);
}
