// What cuwhy keeps for each host thread that calls CUDA. A thread that ends leaves its record,
// launches included, to the next one that starts.
#pragma once

#include "base/shared_lock.h"
#include "ptx/rehearsal/rehearse.h"
#include "track/caps.h"
#include "track/coverage.h"
#include "track/order/clock.h"
#include "track/process/call_site.h"

enum { RECENT_CALLS = 8, SEEN_LAUNCHES = 256, LAUNCHES_IN_HISTORY = 32 };
enum { MOST_ARGUMENT_BYTES = 32768 };

typedef struct RecentCall {
  CallSite site;
  int status;
  unsigned times; // in a row
} RecentCall;

// A launch that was made. The same one, in the same state of memory, needs no second look.
typedef struct SeenLaunch {
  uint64_t pointers, numbers; // its signature
  uint64_t writes;            // a hash of what it may write
  uint64_t finding_key;
  struct Family *family; // whose range, while it has this number, covers any of its numbers alike
  uint64_t range_number;
  Reductions reductions;
  bool reads_memory;      // its rehearsal depends on what memory holds
  bool needs_second_look; // it was not rehearsed, or reads what the host can change with no call
} SeenLaunch;

// The work that a wait will have covered when it returns.
typedef struct ThreadWait {
  OrderPoint covered, likely_covered;
  struct Context *context; // for a wait for all its work
  bool may_cover_anything;
} ThreadWait;

typedef struct Thread {
  struct Thread *next;
  atomic_bool in_use;
  _Atomic uint64_t calls, launches; // written by the owner alone
  _Atomic uint64_t entered_at;      // the epoch of reclaim.c in which its call began, or 0
  _Atomic uint64_t reduced_launches[REDUCTION_COUNT];
  uint64_t ordinals[FAMILY_COUNT];
  RecentCall recent[RECENT_CALLS];
  uint64_t recent_count;
  struct LaunchLog *_Atomic launch_log;
  struct RoutineKernels *routine_kernels;
  uint64_t kernel_changes;  // their count when those were made
  Interpreter *interpreter; // with the next, the scratch memory of rehearsals
  struct RehearsalScratch *rehearsal_scratch;
  struct FootprintCache *footprints;
  struct SubstituteScratch *substitute_scratch;
  ThreadWait wait;
  uint64_t in_history[LAUNCHES_IN_HISTORY]; // hashes of the launches that it has lately put there
  struct PendingDownloads *downloads;
  char driver_message[320];           // the driver's own reason for the last failure
  struct Module *_Atomic last_module; // the last library that could not be loaded
  uint64_t last_variable;             // the device variable that was last looked up
  _Alignas(16) unsigned char arguments[MOST_ARGUMENT_BYTES + 8];
  SeenLaunch seen[SEEN_LAUNCHES]; // last, so that all that every call needs lies on one page
} Thread;

// NULL when memory runs out. There is no cap: a thread whose copies went unseen would cause false
// findings in the others.
Thread *thread_self(void);
// Every record, through `next`. They are never freed.
Thread *threads_first(void);
// Whether no two threads that call CUDA have ever been alive at once.
bool threads_has_only_one(void);
void threads_reset_after_fork(void);
// Of the calling thread, whose next failure may come with none. Makes no record.
void thread_forget_driver_message(void);

// Cheaper than an atomic addition, and enough for a counter with one writer.
static inline uint64_t count_up(_Atomic uint64_t *counter) {
  uint64_t next = atomic_load_explicit(counter, memory_order_relaxed) + 1;
  atomic_store_explicit(counter, next, memory_order_relaxed);
  return next;
}

CallSite thread_call_site(Thread *thread, const char *api, CallFamily family);
void thread_remember_call(Thread *thread, const CallSite *site, int status);
