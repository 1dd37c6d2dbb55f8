#include "track/work/launch.h"

#include "base/inlining.h"
#include "base/numbers.h"
#include "track/memory/extents.h"
#include "track/memory/knowledge.h"

#include <stdlib.h>

// A stream holds about 1000 launches before the host blocks, so a fault is seen within that many.
enum { LOGGED_LAUNCHES = 2048, LOGGED_BYTES = 1 << 19 };

typedef struct LaunchLog {
  atomic_flag busy;  // contended only while a report reads the log
  bool was_searched; // for gone records, since the last launch was added
  uint64_t count, bytes_written;
  struct {
    Launch launch;
    uint64_t arguments_at;
  } entries[LOGGED_LAUNCHES];
  unsigned char bytes[LOGGED_BYTES + MOST_ARGUMENT_BYTES]; // the last arguments need not wrap
} LaunchLog;

static OUT_OF_LINE bool gather_from_extra(void **extra, unsigned char *buffer, size_t size) {
  const void *packed = NULL;
  const size_t *packed_size = NULL;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      packed = extra[1];
    else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
      packed_size = extra[1];
    else
      return false;
  }
  if (!packed || !packed_size || *packed_size < size) return false;
  memcpy(buffer, packed, size);
  return true;
}

static bool gather_from_list(const KernelFacts *facts, void **parameters, unsigned char *buffer) {
  const Parameter *layout = facts->parameters;
  for (size_t i = 0, count = facts->parameter_count; i < count; i++) {
    if (!parameters[i]) return false;
    argument_copy(buffer + layout[i].offset, parameters[i], layout[i].size);
  }
  return true;
}

void launch_gather_arguments(Launch *launch, void **parameters, void **extra,
                             unsigned char *buffer) {
  const KernelFacts *facts = launch->kernel ? launch->kernel->facts : NULL;
  if (!facts || !facts->has_layout) return;
  size_t size = facts->argument_bytes;
  memset(buffer, 0, round_up(size, 8)); // padding must not look like a pointer
  bool gathered = !size || (parameters ? gather_from_list(facts, parameters, buffer)
                                       : extra && !facts->layout_is_guessed &&
                                             gather_from_extra(extra, buffer, size));
  launch->shape.arguments = gathered ? buffer : NULL;
  launch->shape.argument_bytes = gathered ? size : 0;
}

unsigned launch_word_use(const Launch *launch, size_t offset) {
  const PtxKernel *ptx = kernel_ptx(launch->kernel, launch->context);
  return ptx ? ptx_kernel_summary(ptx)->word_use[offset / 8] : EVERY_USE;
}

void launch_sign(const Launch *launch, SeenLaunch *seen) {
  const LaunchShape *shape = &launch->shape;
  const KernelSummary *summary = ptx_kernel_summary(kernel_ptx(launch->kernel, launch->context));
  uint64_t pointers =
      hash_mix(launch->kernel->number << 32 | launch->site.stack, knowledge_state());
  pointers = hash_mix(pointers, (uint64_t)launch->context->number << 32 | shape->cluster[0] << 16 |
                                    shape->cluster[1] << 8 | shape->cluster[2]);
  uint64_t numbers = shape->dynamic_shared;
  for (int i = 0; i < 3; i++)
    numbers = hash_mix(numbers, (uint64_t)shape->grid[i] << 32 | shape->block[i]);
  for (size_t at = 0; at < shape->argument_bytes; at += 8) {
    uint64_t word = word_at(shape->arguments, at);
    unsigned use = summary->word_use[at / 8];
    bool has_second_cell = at + 4 < shape->argument_bytes;
    if (use & ~USE_ESCAPES || (use && extents_ever_near(word)))
      pointers = hash_mix(pointers, word);
    else if (summary->cell_steers[at / 4] || (has_second_cell && summary->cell_steers[at / 4 + 1]))
      numbers = hash_mix(numbers, word);
  }
  seen->pointers = pointers;
  seen->numbers = numbers;
}

static void hold(LaunchLog *log) {
  while (UNLIKELY(atomic_flag_test_and_set_explicit(&log->busy, memory_order_acquire)))
    sched_yield();
}

static void release(LaunchLog *log) {
  atomic_flag_clear_explicit(&log->busy, memory_order_release);
}

static SELDOM LaunchLog *open_log(Thread *thread) {
  static atomic_uint made;
  if (made < MOST_THREADS && made++ < MOST_THREADS)
    thread->launch_log = calloc(1, sizeof(LaunchLog));
  if (thread->launch_log)
    thread->launch_log->was_searched = true;
  else
    coverage_count_launch(REDUCTION_BIT(THREADS));
  return thread->launch_log;
}

static bool is_gone(const Launch *launch) {
  return !launch->context || launch->context->ended || (launch->kernel && launch->kernel->is_gone);
}

void launch_log_forget_gone(Thread *thread) {
  LaunchLog *log = thread->launch_log;
  if (!log) return;
  hold(log);
  for (size_t at = 0; at < min_u64(log->count, LOGGED_LAUNCHES); at++)
    if (is_gone(&log->entries[at].launch)) log->entries[at].launch = (Launch){0};
  log->was_searched = true;
  release(log);
}

void launch_log_prefetch(const Thread *thread, const Launch *launch) {
  const LaunchLog *log = thread->launch_log;
  if (!log) return;
  const char *entry = (const char *)&log->entries[log->count % LOGGED_LAUNCHES];
  const unsigned char *arguments = log->bytes + log->bytes_written % LOGGED_BYTES;
#pragma GCC unroll 4
  for (size_t at = 0; at < sizeof *log->entries; at += CACHE_LINE_BYTES)
    __builtin_prefetch(entry + CACHE_LINE_BYTES + at, 1); // the last launch has the first line
  for (size_t at = 0; at < launch->shape.argument_bytes; at += CACHE_LINE_BYTES)
    __builtin_prefetch(arguments + CACHE_LINE_BYTES + at, 1);
}

void launch_log_add(Thread *thread, const Launch *launch) {
  LaunchLog *log = thread->launch_log;
  if (!log) log = open_log(thread);
  if (!log) return;
  size_t at = log->count % LOGGED_LAUNCHES, size = round_up(launch->shape.argument_bytes, 8);
  hold(log);
  log->entries[at].launch = *launch;
  if (UNLIKELY(log->was_searched) && is_gone(launch)) log->entries[at].launch = (Launch){0};
  log->was_searched = false;
  log->entries[at].arguments_at = log->bytes_written;
  if (size) memcpy(log->bytes + log->bytes_written % LOGGED_BYTES, launch->shape.arguments, size);
  log->bytes_written += size;
  log->count++;
  release(log);
}

void launch_log_note_finding(const Launch *launch, uint64_t key) {
  for (Thread *thread = threads_first(); thread; thread = thread->next) {
    LaunchLog *log = thread->launch_log;
    if (!log) continue;
    hold(log);
    for (size_t at = 0; at < min_u64(log->count, LOGGED_LAUNCHES); at++) {
      Launch *logged = &log->entries[at].launch;
      bool is_it =
          launch->graph ? logged->graph == launch->graph : logged->ticket == launch->ticket;
      if (is_it && logged->context && !logged->finding_key) logged->finding_key = key;
    }
    release(log);
  }
}

static Launch copy_entry(const LaunchLog *log, size_t at) {
  Launch launch = log->entries[at].launch;
  uint64_t from = log->entries[at].arguments_at;
  size_t size = round_up(launch.shape.argument_bytes, 8);
  bool intact = launch.shape.arguments && log->bytes_written - from <= LOGGED_BYTES;
  unsigned char *arguments = intact ? malloc(size + 1) : NULL;
  if (arguments)
    memcpy(arguments, log->bytes + from % LOGGED_BYTES, size);
  else
    launch.shape.argument_bytes = 0;
  launch.shape.arguments = arguments;
  return launch;
}

LaunchHistory launch_history(void) {
  LaunchHistory history = {0};
  for (Thread *thread = threads_first(); thread; thread = thread->next) {
    LaunchLog *log = thread->launch_log;
    if (!log) continue;
    Launch *grown = realloc(history.launches, (history.count + LOGGED_LAUNCHES) * sizeof *grown);
    if (!grown) break;
    history.launches = grown;
    hold(log);
    for (uint64_t i = log->count - min_u64(log->count, LOGGED_LAUNCHES); i < log->count; i++)
      if (log->entries[i % LOGGED_LAUNCHES].launch.context)
        history.launches[history.count++] = copy_entry(log, i % LOGGED_LAUNCHES);
    release(log);
  }
  return history;
}

void launch_history_free(LaunchHistory *history) {
  for (size_t i = 0; i < history->count; i++) free((void *)history->launches[i].shape.arguments);
  free(history->launches);
  *history = (LaunchHistory){0};
}
