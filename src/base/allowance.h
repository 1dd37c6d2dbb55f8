// A budget that starts full and refills with time. It keeps optional work to a share of the run.
#pragma once

#include "base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct Allowance {
  uint64_t start;      // units at the beginning
  uint64_t most_saved; // units that a quiet period can save up
  uint64_t ns_a_unit;
  _Atomic uint64_t spent, paid_until;
} Allowance;

static inline bool allowance_open(Allowance *allowance) {
  return atomic_load_explicit(&allowance->spent, memory_order_relaxed) < allowance->start ||
         atomic_load_explicit(&allowance->paid_until, memory_order_relaxed) <= clock_ns();
}

// Threads may race here and overspend a little, which is cheaper than a lock.
static inline void allowance_spend(Allowance *allowance, uint64_t units) {
  if (atomic_fetch_add(&allowance->spent, units) < allowance->start) return;
  uint64_t now = clock_ns(), saved = allowance->most_saved * allowance->ns_a_unit;
  uint64_t earliest = now > saved ? now - saved : 0, from = allowance->paid_until;
  allowance->paid_until = (from > earliest ? from : earliest) + units * allowance->ns_a_unit;
}

static inline bool allowance_take(Allowance *allowance) {
  if (!allowance_open(allowance)) return false;
  allowance_spend(allowance, 1);
  return true;
}
