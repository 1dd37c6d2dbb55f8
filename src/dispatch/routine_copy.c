#include "dispatch/routine_copy.h"

#include "base/options.h"
#include "check/analysis/caller.h"
#include "dispatch/listener.h"
#include "track/memory/knowledge.h"

static bool is_linear_on_device(const Copy *copy) {
  bool has_device_source = copy->pattern_size || copy->from.side == SIDE_DEVICE;
  return copy->to.side == SIDE_DEVICE && has_device_source && !copy->is_peer && copy->width &&
         copy->height == 1 && copy->depth == 1;
}

bool routine_copy_is_possible(const Operation *operation) {
  const Copy *copy = operation->copy.all;
  return operation->thread->last_launch_was_opaque_routine && operation->copy.count == 1 &&
         copy->asynchronous && is_linear_on_device(copy) && caller_is_pytorch(copy->site.stack);
}

// Memory that the host, another device or another process can reach may carry a signal.
static Allocation *private_memory_locked(uint64_t address, const Context *context) {
  Allocation *block = allocations_near_locked(address).at;
  bool is_private =
      block && block->kind <= MEMORY_MAPPED && !(block->flags & MEMORY_SHARED) &&
      (block->context ? block->context == context->owner : contexts_live_count() == 1);
  return is_private ? block : NULL;
}

bool routine_copy_begin(const Operation *operation) {
  const Copy *copy = operation->copy.all;
  if (!operation->context) return false;
  lock_read(&allocations_lock);
  Allocation *target = private_memory_locked(copy->to.address, operation->context);
  bool is_routine = target && (copy->pattern_size ||
                               private_memory_locked(copy->from.address, operation->context));
  if (is_routine) knowledge_mark_locked(target, MEMORY_WRITTEN);
  unlock_read(&allocations_lock);
  return is_routine;
}

void routine_copy_end(Operation *operation) {
  operation->position =
      order_add_routine(operation->context, operation->stream, generation_now(), false);
  if (options.checks[CHECK_STREAM_RACE].on) race_check_routine_copy(operation);
}
