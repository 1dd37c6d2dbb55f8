#include "track/freed.h"

#include "base/numbers.h"
#include "track/extents.h"

enum { REMEMBERED_FREES = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FreedAllocation history[REMEMBERED_FREES];
static uint64_t count;

void freed_add(const FreedAllocation *freed) {
  pthread_mutex_lock(&lock);
  history[count++ % REMEMBERED_FREES] = *freed;
  pthread_mutex_unlock(&lock);
}

bool freed_find(uint64_t address, uint64_t generation, FreedAllocation *found) {
  if (!extents_ever_near(address)) return false;
  bool any = false;
  pthread_mutex_lock(&lock);
  for (uint64_t age = 1; !any && age <= min_u64(count, REMEMBERED_FREES); age++) {
    const FreedAllocation *freed = &history[(count - age) % REMEMBERED_FREES];
    any = allocation_holds(&freed->allocation, address) && freed->allocation.born <= generation;
    if (any) *found = *freed;
  }
  pthread_mutex_unlock(&lock);
  return any;
}

void freed_forget(uint64_t address) {
  pthread_mutex_lock(&lock);
  for (uint64_t i = 0; i < min_u64(count, REMEMBERED_FREES); i++)
    if (allocation_holds(&history[i].allocation, address)) history[i].allocation.size = 0;
  pthread_mutex_unlock(&lock);
}

void freed_reset_after_fork(void) {
  pthread_mutex_init(&lock, NULL);
  count = 0;
}
