#include "base/shared_lock.h"

#include <sched.h>

static atomic_uint threads_seen;
static THREAD_LOCAL unsigned own_number; // from 1
static THREAD_LOCAL bool holding;

static atomic_int *own_stripe(SharedLock *lock) {
  if (!own_number) own_number = ++threads_seen;
  return &lock->stripes[own_number % LOCK_STRIPES].readers;
}

void lock_read(SharedLock *lock) {
  atomic_int *readers = own_stripe(lock);
  holding = true;
  ++*readers;
  if (!lock->writing) return;
  --*readers;
  pthread_mutex_lock(&lock->writer); // sleeps until the writer is done
  ++*readers;
  pthread_mutex_unlock(&lock->writer);
}

void unlock_read(SharedLock *lock) {
  --*own_stripe(lock);
  holding = false;
}

void lock_write(SharedLock *lock) {
  holding = true;
  pthread_mutex_lock(&lock->writer);
  lock->writing = true;
  for (unsigned i = 0, used = threads_seen; i <= used && i < LOCK_STRIPES; i++)
    while (lock->stripes[i].readers) sched_yield();
}

void unlock_write(SharedLock *lock) {
  atomic_store_explicit(&lock->writing, false, memory_order_release);
  pthread_mutex_unlock(&lock->writer);
  holding = false;
}

bool lock_held_here(void) { return holding; }
