// A reader-writer lock whose readers touch only a cache line of their own, so that threads that
// launch do not slow each other. Neither side may nest.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

// The library is preloaded, so its thread-local variables need no call to find.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum { LOCK_STRIPES = 16 };

typedef struct SharedLock {
  pthread_mutex_t writer;
  atomic_bool writing;
  struct {
    _Alignas(64) atomic_int readers;
  } stripes[LOCK_STRIPES];
} SharedLock;

#define SHARED_LOCK_INIT                                                                           \
  { .writer = PTHREAD_MUTEX_INITIALIZER }

void lock_read(SharedLock *lock);
void unlock_read(SharedLock *lock);
void lock_write(SharedLock *lock);
void unlock_write(SharedLock *lock);
// Whether this thread holds any such lock: a signal handler must then take none.
bool lock_held_here(void);
