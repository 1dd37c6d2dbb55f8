// Copies and memsets of every shape, each turned into an operation of one or more Copy records.
#include "hook/call.h"
#include "track/work/graph_reader.h"

#include <stdlib.h>

static void begin(Call *call, Copy *copies, size_t count) {
  bool asynchronous = call->stream;
  if (!asynchronous) call_use_stream(call, NULL);
  for (Copy *copy = copies; copy < copies + count; copy++) {
    copy->asynchronous = asynchronous;
    copy->stream = call->stream;
    copy->site = call->site;
  }
  Operation *operation = call_operation(call, OPERATION_COPY);
  operation->copy = (CopyOperation){.all = copies, .count = count};
  // The driver is the first to be given a stream, which may be no stream at all.
  if (!asynchronous) operation->context = context_current();
  call_dispatch_before(call);
}

static void begin_one(Call *call, Copy copy) {
  call->copy = copy;
  begin(call, &call->copy, 1);
}

static void free_batch(Call *call) {
  if (call->operation.copy.all != &call->copy) free((void *)call->operation.copy.all);
}

static void succeeded(Call *call) {
  Operation *operation = &call->operation;
  bool is_asynchronous = !operation->copy.count || operation->copy.all->asynchronous;
  if (!is_asynchronous || !call_is_captured(call)) {
    if (is_asynchronous) operation->context = call_context(call);
    dispatch(operation, PHASE_SUCCEEDED);
  } else {
    graph_note_captured(call->stream, call->site.stack);
  }
  free_batch(call);
}

static void reported(Call *call, unsigned finding) {
  (void)finding;
  free_batch(call);
}

#define COPY_ROLE(family, before)                                                                  \
  { family, before, succeeded, NULL, NULL, reported }

static Copy linear(CopyEnd to, CopyEnd from, uint64_t size) {
  return (Copy){.to = to, .from = from, .width = size, .height = 1, .depth = 1};
}

static CopyEnd end_at(const Call *call, size_t index, Side side) {
  return (CopyEnd){.side = side, .address = ARGUMENT(call, index, uint64_t)};
}

static CopyEnd target_of(const Call *call) {
  if (call->entry->traits & TRAIT_TO_HOST) return end_at(call, 0, SIDE_HOST);
  return end_at(call, 0, call->entry->traits & TRAIT_TO_DEVICE ? SIDE_DEVICE : SIDE_ANY);
}

static CopyEnd source_of(const Call *call) {
  if (call->entry->traits & TRAIT_FROM_HOST) return end_at(call, 1, SIDE_HOST);
  return end_at(call, 1, call->entry->traits & TRAIT_FROM_DEVICE ? SIDE_DEVICE : SIDE_ANY);
}

static void before_copy(Call *call) {
  begin_one(call, linear(target_of(call), source_of(call), ARGUMENT(call, 2, size_t)));
}

// The attributes may let the driver read even a pageable source after the call.
static Copy linear_with_attributes(uint64_t to, uint64_t from, uint64_t size) {
  Copy copy = linear((CopyEnd){.side = SIDE_ANY, .address = to},
                     (CopyEnd){.side = SIDE_ANY, .address = from}, size);
  copy.reads_source_later = true;
  return copy;
}

static void before_with_attributes(Call *call) {
  begin_one(call,
            linear_with_attributes(ARGUMENT(call, 0, CUdeviceptr), ARGUMENT(call, 1, CUdeviceptr),
                                   ARGUMENT(call, 2, size_t)));
}

static void before_peer(Call *call) {
  Copy copy =
      linear(end_at(call, 0, SIDE_DEVICE), end_at(call, 2, SIDE_DEVICE), ARGUMENT(call, 4, size_t));
  copy.is_peer = true;
  begin_one(call, copy);
}

static void before_to_array(Call *call) {
  Side side = call->entry->traits & TRAIT_FROM_HOST ? SIDE_HOST : SIDE_DEVICE;
  begin_one(call, linear((CopyEnd){0}, end_at(call, 2, side), ARGUMENT(call, 3, size_t)));
}

static void before_from_array(Call *call) {
  begin_one(call, linear(target_of(call), (CopyEnd){0}, ARGUMENT(call, 3, size_t)));
}

static void before_2d(Call *call) {
  const CUDA_MEMCPY2D *p = ARGUMENT(call, 0, const CUDA_MEMCPY2D *);
  begin_one(call, p ? copy_from_2d(p) : (Copy){0});
}

static Copy copy_3d_of(const Call *call) {
  const CUDA_MEMCPY3D *p = ARGUMENT(call, 0, const CUDA_MEMCPY3D *);
  return p ? copy_from_3d(p) : (Copy){0};
}

static void before_3d(Call *call) { begin_one(call, copy_3d_of(call)); }

// CUDA_MEMCPY3D_PEER has the same layout, with contexts in the reserved members.
static void before_3d_peer(Call *call) {
  Copy copy = copy_3d_of(call);
  copy.is_peer = true;
  begin_one(call, copy);
}

static void before_batch(Call *call) {
  const CUdeviceptr *to = ARGUMENT(call, 0, CUdeviceptr *),
                    *from = ARGUMENT(call, 1, CUdeviceptr *);
  const size_t *sizes = ARGUMENT(call, 2, size_t *), count = ARGUMENT(call, 3, size_t);
  Copy *copies = to && from && sizes && count ? calloc(count, sizeof *copies) : NULL;
  for (size_t i = 0; copies && i < count; i++)
    copies[i] = linear_with_attributes(to[i], from[i], sizes[i]);
  begin(call, copies, copies ? count : 0);
}

#if CUDA_VERSION >= 12080
static void begin_operations(Call *call, const CUDA_MEMCPY3D_BATCH_OP *operations, size_t count) {
  Copy *copies = operations && count ? calloc(count, sizeof *copies) : NULL;
  for (size_t i = 0; copies && i < count; i++)
    copies[i] = copy_from_batch_operation(&operations[i]);
  begin(call, copies, copies ? count : 0);
}

static void before_3d_batch(Call *call) {
  begin_operations(call, ARGUMENT(call, 1, CUDA_MEMCPY3D_BATCH_OP *), ARGUMENT(call, 0, size_t));
}

static void before_3d_with_attributes(Call *call) {
  begin_operations(call, ARGUMENT(call, 0, CUDA_MEMCPY3D_BATCH_OP *), 1);
}
#endif

static Copy memset_with(const Call *call, size_t value_index, uint64_t elements) {
  Copy copy = linear(end_at(call, 0, SIDE_DEVICE), (CopyEnd){0}, 0);
  copy.pattern_size = driver_parameters[call->entry->first_parameter + value_index].size;
  memcpy(&copy.pattern, call->arguments[value_index], copy.pattern_size);
  copy.width = elements * copy.pattern_size;
  return copy;
}

static void before_memset(Call *call) {
  begin_one(call, memset_with(call, 1, ARGUMENT(call, 2, size_t)));
}

static void before_memset_2d(Call *call) {
  Copy copy = memset_with(call, 2, ARGUMENT(call, 3, size_t));
  copy.to.pitch = ARGUMENT(call, 1, size_t);
  copy.height = ARGUMENT(call, 4, size_t);
  begin_one(call, copy);
}

const Role role_copy = COPY_ROLE(FAMILY_COPY, before_copy);
const Role role_copy_with_attributes = COPY_ROLE(FAMILY_COPY, before_with_attributes);
const Role role_copy_peer = COPY_ROLE(FAMILY_COPY, before_peer);
const Role role_copy_from_array = COPY_ROLE(FAMILY_COPY, before_from_array);
const Role role_copy_to_array = COPY_ROLE(FAMILY_COPY, before_to_array);
const Role role_copy_2d = COPY_ROLE(FAMILY_COPY, before_2d);
const Role role_copy_3d = COPY_ROLE(FAMILY_COPY, before_3d);
const Role role_copy_3d_peer = COPY_ROLE(FAMILY_COPY, before_3d_peer);
const Role role_copy_batch = COPY_ROLE(FAMILY_COPY, before_batch);
#if CUDA_VERSION >= 12080
const Role role_copy_3d_batch = COPY_ROLE(FAMILY_COPY, before_3d_batch);
const Role role_copy_3d_with_attributes = COPY_ROLE(FAMILY_COPY, before_3d_with_attributes);
#endif
const Role role_memset = COPY_ROLE(FAMILY_MEMSET, before_memset);
const Role role_memset_2d = COPY_ROLE(FAMILY_MEMSET, before_memset_2d);
