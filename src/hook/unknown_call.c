#include "hook/unknown_call.h"

#include "base/inlining.h"
#include "hook/roles.h"
#include "hook/unknown_stubs.h"
#include "track/process/harmless_calls.h"
#include "track/process/unseen.h"

#include <stdlib.h>

// The link-time optimizer does not see that unknown_stubs.S uses these.
#define USED_BY_STUBS __attribute__((used))

extern char stubs[STUB_COUNT][STUB_BYTES];
USED_BY_STUBS void *_Atomic stub_targets[STUB_COUNT];
USED_BY_STUBS _Atomic uint64_t stub_calls;
USED_BY_STUBS _Atomic uint32_t stub_last_called;

static char *_Atomic unmentioned_names[STUB_COUNT];

void *unknown_call_stub(const char *name, void *function) {
  if (call_is_harmless(name)) return function;
  // What a newer cuGetProcAddress returns would pass no hook.
  bool finds_others = strstr(name, "GetProcAddress");
  for (size_t i = 0; !finds_others && i < STUB_COUNT; i++) {
    void *taken = NULL;
    if (atomic_compare_exchange_strong(&stub_targets[i], &taken, function))
      unmentioned_names[i] = strdup(name);
    if (!taken || taken == function) return stubs[i];
  }
  unseen_activity_note();
  return function;
}

static SELDOM void mention_last_call(void) {
  char *name = atomic_exchange(&unmentioned_names[stub_last_called], NULL);
  if (!name) return;
  report_verbose("this form of %s is newer than the headers that cuwhy was built with, so it "
                 "counts as writing any memory.",
                 name);
  free(name);
}

// `collected` changes last, so that no thread goes on before the doubt is recorded.
void unknown_calls_collect(void) {
  static _Atomic uint64_t collected;
  uint64_t calls = stub_calls;
  if (LIKELY(calls == collected)) return;
  dispatch_unknown_work(NULL);
  mention_last_call();
  collected = calls;
}
