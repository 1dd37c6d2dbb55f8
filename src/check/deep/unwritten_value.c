#include "check/deep/unwritten_value.h"

#include "check/deep/observed_access.h"
#include "check/launch/unwritten.h"
#include "check/wording/describe_launch.h"
#include "check/wording/mistake.h"
#include "check/wording/pointer_name.h"

static bool is_staging(const SampleBatch *batch, const AccessSample *sample) {
  return batch->build->ptx->sites.at[sample->site & SITE_MASK].is_staging;
}

// Elsewhere the pattern is the program's own data.
static bool lies_in_filled_buffer(const SampleBatch *batch, const AccessSample *sample,
                                  Allocation *buffer) {
  Address address = address_of_sample(batch, sample);
  *buffer = address.record.allocation;
  return address.class == ADDRESS_LIVE &&
         allocation_may_hold_pattern(buffer, batch->launch.generation);
}

static const AccessSample *find_load(const SampleBatch *batch, bool staged, Allocation *buffer) {
  const AccessSample *lowest = NULL;
  for (const AccessSample *sample = batch->samples.at;
       sample < batch->samples.at + batch->samples.count; sample++) {
    if (!(sample->site & SAMPLE_VALUE) || !sample->address || is_staging(batch, sample) != staged)
      continue;
    if (lowest ? allocation_holds(buffer, sample->address) && sample->address < lowest->address
               : lies_in_filled_buffer(batch, sample, buffer))
      lowest = sample;
  }
  return lowest;
}

// CUB computes with whole tiles of shared memory, and drops the results past the input's end.
static const AccessSample *find_use_in_shared(const SampleBatch *batch) {
  const char *name = batch->launch.kernel->name;
  if (!strncmp(name, "_ZN3cub", 7) || !strncmp(name, "_ZN6thrust", 10)) return NULL;
  for (const AccessSample *sample = batch->samples.at;
       sample < batch->samples.at + batch->samples.count; sample++)
    if (sample->site & SAMPLE_VALUE && !sample->address && !is_staging(batch, sample))
      return sample;
  return NULL;
}

// What was written after the launch is on record too, and explains nothing.
static bool find_short_write(const Launch *launch, const Allocation *buffer, size_t element_size,
                             Delivery *write) {
  if (buffer->uploaded > launch->generation || !knowledge_delivery(buffer->start, write))
    return false;
  if (write->size == sizeof(void *)) return element_size < sizeof(void *);
  return element_size > 1 && write->size * element_size == buffer->size;
}

static const char *advice_for(Draft *draft, const Launch *launch, const Allocation *buffer,
                              const Access *read) {
  Delivery write;
  if (find_short_write(launch, buffer, read->size, &write))
    return advice_for_short_write(draft, &write);
  if (read->kind == ACCESS_ATOMIC)
    return "An atomic starts from what the memory holds, and cudaMalloc does not clear it. Clear "
           "it with cudaMemset, whose size counts bytes.";
  return "Whatever fills this buffer leaves this element out. Write every element that is read, or "
         "clear the buffer first with cudaMemset.";
}

static void describe(Draft *draft, const SampleBatch *batch, const AccessSample *load,
                     const AccessSample *use, const Allocation *buffer) {
  const Launch *launch = &batch->launch;
  BadAccess read = {.access = access_of_sample(batch, use),
                    .origin = origin_of_buffer(launch, buffer)};
  Access loaded = access_of_sample(batch, load);
  uint64_t offset = load->address - buffer->start;
  read.access.size = loaded.size;
  SAY(draft, "Kernel %s uses a value that no copy, memset or kernel has written.",
      kernel_signature(draft, launch->kernel));
  detail_launch(draft, launch);
  DETAIL(draft, "pointer", "%s", name_pointer(draft, launch, &read.origin).text);
  add_pointer_path(draft, launch, &read.origin);
  detail_access(draft, launch, &read.access);
  if (use != load)
    DETAIL(draft, "", "from shared memory, to which it was copied%s",
           describe_kernel_line(draft, loaded.file, loaded.line, "copied"));
  DETAIL(draft, "", "at byte %lu", offset);
  detail_index(draft, (int64_t)offset, buffer->size, loaded.size);
  count_like_accesses(batch, SAMPLE_VALUE, &read.access);
  detail_count(draft, &read.access);
  detail_unwritten_buffer(draft, buffer, advice_for(draft, launch, buffer, &read.access));
  draft->mistake =
      mistake_with_call(draft, mistake_in_access(draft, launch, &read), buffer->made.stack);
}

// An unwritten index or pointer goes astray, and is then the one mistake.
static bool uses_pattern_as_address(const SampleBatch *batch) {
  const uint64_t slack = 1 << 20;
  for (const AccessSample *sample = batch->samples.at;
       sample < batch->samples.at + batch->samples.count; sample++) {
    if (sample->site & SAMPLE_VALUE) continue;
    if (sample->base == UNWRITTEN_DOUBLE_WORD) return true;
    for (uint64_t scale = 1; scale <= sizeof(uint64_t[2]); scale *= 2)
      if ((uint32_t)(sample->address - sample->base - UNWRITTEN_WORD * scale + slack) < 2 * slack &&
          sample->address - sample->base + slack > 1u << 30)
        return true;
  }
  return false;
}

// A stray read may land in a fresh buffer, or run on into one that the kernel was not given.
static bool was_reached_by_mistake(const SampleBatch *batch, const Allocation *buffer) {
  bool is_given = origin_of_buffer(&batch->launch, buffer).root;
  for (const AccessSample *sample = batch->samples.at;
       sample < batch->samples.at + batch->samples.count; sample++)
    if (!(sample->site & SAMPLE_VALUE) &&
        (!is_given ||
         (allocation_holds(buffer, sample->address) && !allocation_holds(buffer, sample->base))))
      return true;
  return false;
}

uint64_t check_unwritten_values(const SampleBatch *batch) {
  Allocation buffer;
  const AccessSample *load = find_load(batch, false, &buffer), *use = load;
  if (!load && (use = find_use_in_shared(batch))) load = find_load(batch, true, &buffer);
  if (!load || was_reached_by_mistake(batch, &buffer)) return 0;
  bool goes_astray = uses_pattern_as_address(batch);
  if (buffer.flags & MEMORY_SAID_UNWRITTEN && !goes_astray) return 0;
  Draft draft = {0};
  if (draft_begin_launch(&draft, CHECK_UNWRITTEN_MEMORY, &batch->launch))
    describe(&draft, batch, load, use, &buffer);
  if (draft.finding && goes_astray) {
    draft.finding->severity = SEVERITY_ERROR;
    DETAIL(&draft, "note",
           "The value is used as an index or a pointer, and leads outside memory. Without --deep "
           "it is often 0 by luck.");
  }
  if (draft_end(&draft).id) knowledge_mark(buffer.start, MEMORY_SAID_UNWRITTEN);
  return goes_astray ? draft_key_if_reported(&draft) : 0;
}
