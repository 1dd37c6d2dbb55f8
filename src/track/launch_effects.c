#include "track/effects.h"

#include "base/numbers.h"
#include "track/extents.h"
#include "track/knowledge.h"
#include "track/variables.h"

// How far before its buffer a one-based or haloed pointer is assumed to lie.
enum { POINTER_SLACK = 256 };

bool launch_writes_indirectly(const Launch *launch) {
  const PtxKernel *ptx = kernel_ptx(launch->kernel, launch->context);
  return !ptx || ptx_kernel_summary(ptx)->writes_indirectly;
}

static unsigned flags_for(unsigned use) {
  return MEMORY_LAUNCHED | (use & USE_WRITE ? MEMORY_WRITTEN : 0) |
         (use & USE_ESCAPES ? MEMORY_ESCAPED : 0);
}

// A pointer may legally lie just outside the buffer that it is used for, even inside another.
static void mark_around_locked(uint64_t pointer, unsigned use, bool rehearsed) {
  Nearby near = allocations_near_locked(pointer);
  if (near.at && use != USE_READ && (!rehearsed || use & USE_ESCAPES)) {
    uint64_t end = allocation_end(near.at);
    if (pointer == near.at->start)
      near.below = allocations_near_locked(pointer - 1).at;
    else if (end - pointer <= POINTER_SLACK)
      near.above = allocations_near_locked(end).at;
  }
  Allocation *reached[] = {near.at, near.below, near.above};
  for (size_t i = 0; i < COUNT_OF(reached); i++)
    if (reached[i]) knowledge_mark_locked(reached[i], flags_for(use));
}

static void mark_arguments(const Launch *launch, bool rehearsed) {
  const LaunchShape *shape = &launch->shape;
  bool has_ptx = kernel_ptx(launch->kernel, launch->context);
  lock_read(&allocations_lock);
  for (size_t at = 0; at + 8 <= shape->argument_bytes; at += 8) {
    uint64_t word = word_at(shape->arguments, at);
    unsigned use = launch_word_use(launch, at);
    if (use && extents_ever_near(word)) mark_around_locked(word, use, rehearsed);
    // Memory that we do not track, or a pointer with a large offset built in.
    else if (has_ptx && use & USE_WRITE && word >> 32 && !rehearsed)
      knowledge_doubt_everything();
  }
  unlock_read(&allocations_lock);
}

static void mark_variables(const Launch *launch) {
  const Module *module = launch->kernel->module;
  const PtxKernel *ptx = kernel_ptx(launch->kernel, launch->context);
  if (!module) return;
  if (!ptx || ptx_kernel_summary(ptx)->is_open_ended) {
    for (const Variable *variable = module->variables; variable; variable = variable->next)
      knowledge_mark(variable->address, flags_for(EVERY_USE));
    return;
  }
  const KernelSummary *summary = ptx_kernel_summary(ptx);
  for (size_t i = 0; module->variables && i < summary->variable_count; i++) {
    const VariableUse *variable = &summary->variables[i];
    if (variable->use & (USE_WRITE | USE_ESCAPES))
      knowledge_mark(module_known_variable(module, launch->context, variable->name),
                     flags_for(variable->use));
  }
}

void effects_of_launch(const Launch *launch, const RehearsedWrites *writes) {
  if (!launch->shape.arguments) {
    knowledge_doubt_everything();
    return;
  }
  mark_arguments(launch, writes && writes->complete);
  mark_variables(launch);
  for (size_t i = 0; writes && i < writes->count; i++)
    knowledge_mark(writes->addresses[i], MEMORY_WRITTEN);
  if (launch_writes_indirectly(launch)) knowledge_indirect_write();
}

void effects_of_failed_launch(const Launch *launch, unsigned finding) {
  for (size_t at = 0; at + 8 <= launch->shape.argument_bytes; at += 8)
    if (launch_word_use(launch, at) & USE_WRITE)
      knowledge_missed_write(word_at(launch->shape.arguments, at), finding);
}
