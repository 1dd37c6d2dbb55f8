#include "guard/patrol.h"

#include "base/numbers.h"
#include "check/overflow.h"
#include "guard/zones.h"
#include "track/extents.h"

#include <stdlib.h>

enum { BUFFERS_A_LAUNCH = ZONES_A_LAUNCH / 2, MOST_SWEPT = 1024, REMEMBERED_CHECKS = 4096 };

// What a check followed, found again by its tag.
typedef struct Occasion {
  uint32_t tag;
  Launch launch; // without arguments; for a wait or a free, only the site
} Occasion;

typedef struct Round {
  Context *context;
  CUstream stream;
  Zones *buffers[BUFFERS_A_LAUNCH];
  uint64_t zones[ZONES_A_LAUNCH];
  size_t count;
} Round;

static pthread_mutex_t occasions_lock = PTHREAD_MUTEX_INITIALIZER;
static Occasion occasions[REMEMBERED_CHECKS];
static uint32_t last_tag;
static atomic_bool launched_since_sweep;

static uint32_t remember(const Launch *launch) {
  pthread_mutex_lock(&occasions_lock);
  uint32_t tag = ++last_tag;
  Occasion *occasion = &occasions[tag % REMEMBERED_CHECKS];
  *occasion = (Occasion){tag, *launch};
  occasion->launch.shape.arguments = NULL;
  occasion->launch.shape.argument_bytes = 0;
  pthread_mutex_unlock(&occasions_lock);
  return tag;
}

// Another stream's pooled buffer may not exist yet, or any more, at this point of our stream.
static void add(Round *round, const Allocation *allocation, bool surely_ordered) {
  Zones *zones = allocation ? allocation->zones : NULL;
  if (!zones || zones->damaged || allocation->context != round->context ||
      round->count == BUFFERS_A_LAUNCH)
    return;
  if (zones->stream && !surely_ordered &&
      (zones->stream != round->stream || round->stream == CU_STREAM_PER_THREAD))
    return;
  for (size_t i = 0; i < round->count; i++)
    if (round->buffers[i] == zones) return;
  zones->checks++;
  round->zones[2 * round->count] = allocation->start - ZONE_BYTES;
  round->zones[2 * round->count + 1] = allocation_end(allocation);
  round->buffers[round->count++] = zones;
}

static void send(Round *round, const Launch *occasion) {
  Sentry *sentry = round->count ? sentry_for(round->context) : NULL;
  if (sentry)
    sentry_check(sentry, round->stream, remember(occasion), round->zones, 2 * round->count);
  while (round->count) round->buffers[--round->count]->checks--;
}

// Adds buffers with all of `flags`, in address order from `from`. Returns where to go on, or 0.
static uint64_t add_in_order(Round *round, uint64_t from, unsigned flags) {
  lock_read(&allocations_lock);
  const Allocation *next = NULL;
  for (size_t seen = 0; seen < MOST_SWEPT && round->count < BUFFERS_A_LAUNCH; seen++) {
    if (!(next = allocations_first_from_locked(from))) break;
    from = allocation_end(next);
    if ((next->flags & flags) == flags) add(round, next, false);
  }
  unlock_read(&allocations_lock);
  return next ? from : 0;
}

void patrol_after_launch(const Launch *launch) {
  if (!launched_since_sweep) launched_since_sweep = true;
  if (!launch->kernel || launch->kernel->precedes_overlap) return;
  Round round = {launch->context, launch->stream, {0}, {0}, 0};
  bool has_ptx = kernel_ptx(launch->kernel, launch->context);
  lock_read(&allocations_lock);
  for (size_t at = 0; at + 8 <= launch->shape.argument_bytes; at += 8) {
    uint64_t word = word_at(launch->shape.arguments, at);
    if (!(launch_word_use(launch, at) & USE_WRITE) || !extents_ever_near(word)) continue;
    Nearby near = allocations_near_locked(word);
    add(&round, near.at, has_ptx);
    add(&round, near.below, false);
    add(&round, near.above, false);
  }
  unlock_read(&allocations_lock);
  if (has_ptx && launch_writes_indirectly(launch)) add_in_order(&round, 0, MEMORY_ESCAPED);
  send(&round, launch);
}

// With very many buffers, each wait goes on where the last one stopped.
void patrol_before_wait(Context *context, CUstream stream, const CallSite *site) {
  static _Atomic uint64_t resume_at;
  if (!context || !launched_since_sweep || driver_is_capturing(stream)) return;
  launched_since_sweep = false;
  Round round = {context, stream, {0}, {0}, 0};
  uint64_t from = resume_at;
  for (int i = 0; i < MOST_SWEPT / BUFFERS_A_LAUNCH; i++) {
    from = add_in_order(&round, from, 0);
    send(&round, &(Launch){.site = *site});
    if (!from) break;
  }
  resume_at = from;
}

void patrol_before_free(const Allocation *taken, CUstream stream, const CallSite *site) {
  while (taken->zones->checks) sched_yield();
  // A plain free waits for the device, and so for this check; that of a pooled buffer does not.
  if (!stream && taken->zones->stream) return;
  Round round = {context_current(), stream ? stream : CU_STREAM_LEGACY, {0}, {0}, 0};
  if (!driver_is_capturing(round.stream)) add(&round, taken, true);
  send(&round, &(Launch){.site = *site});
}

static bool owns(const Allocation *allocation, uint64_t zone) {
  return allocation->start == zone + ZONE_BYTES || allocation_end(allocation) == zone;
}

// False when the zone's damage is known already, or its buffer is forgotten.
static bool claim(uint64_t zone, Allocation *owner) {
  const uint64_t inside[] = {zone - 1, zone + ZONE_BYTES};
  FreedAllocation freed;
  for (size_t i = 0; i < COUNT_OF(inside); i++) {
    lock_read(&allocations_lock);
    const Allocation *live = allocations_near_locked(inside[i]).at;
    bool found = live && live->zones && owns(live, zone),
         is_new = found && !atomic_exchange(&live->zones->damaged, true);
    unlock_read(&allocations_lock);
    if (found) return is_new && allocation_find(inside[i], owner);
  }
  for (size_t i = 0; i < COUNT_OF(inside); i++)
    if (freed_find(inside[i], UINT64_MAX, &freed) && owns(&freed.allocation, zone)) {
      *owner = freed.allocation;
      return true;
    }
  return false;
}

void patrol_collect(void) {
  Damage damage;
  Allocation owner;
  while (sentry_take_damage(&damage)) {
    if (!claim(damage.zone, &owner)) continue;
    pthread_mutex_lock(&occasions_lock);
    Occasion occasion = occasions[damage.tag % REMEMBERED_CHECKS];
    pthread_mutex_unlock(&occasions_lock);
    if (occasion.tag != damage.tag) occasion.launch = (Launch){.site = owner.made};
    int64_t base = (int64_t)(damage.zone - owner.start);
    report_damaged_zone(occasion.launch.kernel ? &occasion.launch : NULL, &occasion.launch.site,
                        &owner, base + damage.first, base + damage.last);
  }
}
