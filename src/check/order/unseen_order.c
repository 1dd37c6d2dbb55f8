#include "check/order/unseen_order.h"

#include "base/inlining.h"
#include "base/numbers.h"
#include "check/analysis/caller.h"
#include "track/code/variables.h"
#include "track/memory/extents.h"

static atomic_bool has_ipc;

void unseen_order_note_ipc(void) { has_ipc = true; }

static bool is_shared_with_a_process(const Allocation *buffer) {
  return has_ipc && buffer->flags & MEMORY_SHARED;
}

// The kernels of NVIDIA's libraries and of frameworks only compute, unless they communicate. Of
// anyone else's we know nothing.
bool unseen_order_trusts_caller(const Launch *launch) {
  Caller caller = caller_of(launch_caller(launch));
  return caller == CALLER_FRAMEWORK || caller == CALLER_VENDOR;
}

static bool may_synchronize_without_ptx(const Launch *launch) {
  return !launch->kernel || launch->kernel->communicates || !unseen_order_trusts_caller(launch);
}

static bool has_one_thread(const LaunchShape *shape) {
  for (int axis = 0; axis < 3; axis++)
    if (shape->grid[axis] != 1 || shape->block[axis] != 1) return false;
  return true;
}

// Programs keep all their data in managed or shared memory, so there only a small write is a flag.
static bool may_be_flag(uint64_t pointer, const Launch *launch) {
  Allocation buffer;
  if (!allocation_find(pointer, &buffer)) return false;
  if (memory_is_on_host(buffer.kind)) return true;
  if (buffer.kind != MEMORY_MANAGED && !is_shared_with_a_process(&buffer)) return false;
  return buffer.size <= FLAG_RECORD_BYTES || has_one_thread(&launch->shape);
}

static OUT_OF_LINE bool may_set_flag(const Launch *launch, const KernelSummary *summary) {
  for (size_t at = 0; at + 8 <= launch->shape.argument_bytes; at += 8)
    if (summary->word_use[at / 8] & USE_WRITE &&
        may_be_flag(word_at(launch->shape.arguments, at), launch))
      return true;
  const Module *module = launch->kernel->module;
  for (size_t i = 0; module && i < summary->variable_count; i++) {
    const VariableUse *variable = &summary->variables[i];
    if (variable->use & USE_WRITE &&
        may_be_flag(module_known_variable(module, launch->context, variable->name), launch))
      return true;
  }
  return summary->writes_indirectly && has_one_thread(&launch->shape);
}

UnseenOrder unseen_order_of_launch(const Launch *launch) {
  const PtxKernel *ptx = kernel_ptx(launch->kernel, launch->context);
  if (!ptx || !launch->shape.arguments)
    return may_synchronize_without_ptx(launch) ? UNSEEN_ANYTHING : 0;
  const KernelSummary *summary = ptx_kernel_summary(ptx);
  if (summary->polls || summary->is_open_ended) return UNSEEN_WAIT | UNSEEN_SIGNAL;
  if (summary->synchronizes) return UNSEEN_SIGNAL;
  bool flags_can_exist = extents_any_host_visible() || has_ipc;
  return flags_can_exist && may_set_flag(launch, summary) ? UNSEEN_SIGNAL : 0;
}

bool copy_may_set_flag(const Copy *copy) {
  Allocation target;
  if (!copy->to.side || copy_is_empty(copy) || copy_span(copy, &copy->to) > FLAG_RECORD_BYTES)
    return false;
  return allocation_find(copy->to.address, &target) &&
         (memory_host_can_touch(target.kind) || is_shared_with_a_process(&target));
}
