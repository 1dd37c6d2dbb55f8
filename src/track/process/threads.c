#include "track/process/threads.h"

#include "base/handle_map.h"
#include "base/inlining.h"

#include <stdlib.h>
#include <string.h>

static Thread *_Atomic first;

static THREAD_LOCAL Thread *self;
static pthread_key_t exit_key;
static bool has_exit_key;

static void leave(void *record) {
  Thread *thread = record;
  self = NULL;
  thread->entered_at = 0; // it may have been cancelled inside a call
  thread->in_use = false;
}

static void make_exit_key(void) { has_exit_key = !pthread_key_create(&exit_key, leave); }

static Thread *claim(void) {
  for (Thread *thread = first; thread; thread = thread->next)
    if (!atomic_exchange(&thread->in_use, true)) return thread;
  Thread *thread = calloc(1, sizeof *thread);
  if (!thread) return NULL;
  thread->in_use = true;
  thread->next = first;
  while (!atomic_compare_exchange_weak(&first, &thread->next, thread)) continue;
  return thread;
}

static SELDOM Thread *enter(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_exit_key);
  if (!(self = claim())) return NULL;
  memset(self->ordinals, 0, sizeof self->ordinals);
  self->recent_count = 0;
  if (has_exit_key) pthread_setspecific(exit_key, self);
  return self;
}

Thread *thread_self(void) { return self ? self : enter(); }

Thread *threads_first(void) { return first; }

bool threads_has_only_one(void) { return first && !first->next; }

void threads_reset_after_fork(void) {
  first = self = NULL;
  handle_maps_reset_after_fork();
}

void thread_forget_driver_message(void) {
  if (self) self->driver_message[0] = '\0';
}

CallSite thread_call_site(Thread *thread, const char *api, CallFamily family) {
  uint64_t ordinal = ++thread->ordinals[family];
  CallSite site = {api, stack_capture(), family, ordinal <= UINT16_MAX ? ordinal : 0};
  if (UNLIKELY(!site.stack) && stack_table_full()) coverage_reduce(REDUCED_STACKS);
  return site;
}

void thread_remember_call(Thread *thread, const CallSite *site, int status) {
  RecentCall *last = &thread->recent[(thread->recent_count - 1) % RECENT_CALLS];
  if (thread->recent_count && last->site.stack == site->stack && last->status == status)
    last->times++;
  else
    thread->recent[thread->recent_count++ % RECENT_CALLS] = (RecentCall){*site, status, 1};
}
