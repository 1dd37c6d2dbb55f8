// A lock that is seldom contended. It takes one atomic instruction, and no call into libc.
#pragma once

#include "base/inlining.h"

#include <sched.h>
#include <stdatomic.h>

typedef atomic_flag SpinLock; // zeroed, it is free

static inline void spin_lock(SpinLock *lock) {
  while (UNLIKELY(atomic_flag_test_and_set_explicit(lock, memory_order_acquire))) sched_yield();
}

static inline void spin_unlock(SpinLock *lock) {
  atomic_flag_clear_explicit(lock, memory_order_release);
}
