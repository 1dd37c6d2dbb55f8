#include "hook/cupti.h"

#include "base/cupti_path.h"
#include "base/libc_dlsym.h"
#include "base/numbers.h"
#include "base/options.h"
#include "hook/call.h"
#include "hook/lookup.h"
#include "hook/pytorch_linked.h"
#include "hook/pytorch_set_device.h"
#include "hook/runtime_call.h"
#include "hook/runtime_callers.h"
#include "hook/session.h"
#include "track/coverage.h"
#include "track/order/order.h"
#include "track/work/captures.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

atomic_bool cupti_is_waiting;

static _Atomic(CUpti_SubscriberHandle) subscriber;
static __typeof__(cuptiUnsubscribe) *unsubscribe;
static __typeof__(cuptiActivitySetAttribute) *set_attribute;
static size_t usual_buffers;
static atomic_bool profiler_seen;

static const char *const profiler_variables[] = {"CUDA_INJECTION64_PATH",
                                                 "NV_SANITIZER_INJECTION_PORT_BASE",
                                                 "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                                                 "NSYS_PROFILING_SESSION_ID",
                                                 "CUDBG_APICLIENT_PID",
                                                 "CUDA_DEVICE_WAITS_ON_EXCEPTION"};

static bool is_launch(const RuntimeEntry *entry) {
  return entry->traits & (TRAIT_LAUNCH | TRAIT_LAUNCH_EXTENDED);
}

static void CUPTIAPI on_runtime_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                     const void *data) {
  (void)unused;
  const CUpti_CallbackData *call = data;
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API || id >= runtime_entry_count) return;
  const RuntimeEntry *entry = &runtime_entries[id];
  if (call->callbackSite == CUPTI_API_ENTER) {
    runtime_call_begin(entry);
    return;
  }
  int status = call->functionReturnValue ? *(const int *)call->functionReturnValue : 0;
  runtime_call_end(entry, call->functionParams, is_launch(entry) ? call->symbolName : NULL, status);
}

static bool runtime_rejects_launches(void) { return session_runtime_version < 13000; }

static bool is_watched(const RuntimeEntry *entry) {
  if (is_launch(entry)) return runtime_rejects_launches();
  return *entry->name && !(entry->traits & TRAIT_UNWATCHED);
}

static void set_buffers_made_early(size_t count) {
  if (set_attribute)
    set_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, &(size_t){sizeof count},
                  &count);
}

// CUPTI gives each new context 10 MB of buffers for activity records, and keeps them when it ends.
// Callbacks need none, and a profiler gets them when it asks for records.
static void spare_activity_buffers(void *library) {
  __typeof__(cuptiActivityGetAttribute) *get =
      (__typeof__(get))libc_dlsym(library, "cuptiActivityGetAttribute");
  if (!get || get(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE,
                  &(size_t){sizeof usual_buffers}, &usual_buffers) != CUPTI_SUCCESS)
    return;
  set_attribute = (__typeof__(set_attribute))libc_dlsym(library, "cuptiActivitySetAttribute");
  set_buffers_made_early(0);
}

static const char *subscribe(void) {
  for (size_t i = 0; i < COUNT_OF(profiler_variables); i++)
    if (getenv(profiler_variables[i])) profiler_seen = true;
  if (profiler_seen) return "left to a profiler";
  const char *why_not = NULL;
  void *library = cupti_open(options.cupti, &why_not);
  if (!library) return why_not;
  __typeof__(cuptiSubscribe) *join = (__typeof__(join))libc_dlsym(library, "cuptiSubscribe");
  __typeof__(cuptiEnableCallback) *enable =
      (__typeof__(enable))libc_dlsym(library, "cuptiEnableCallback");
  unsubscribe = (__typeof__(unsubscribe))libc_dlsym(library, "cuptiUnsubscribe");
  CUpti_SubscriberHandle handle = NULL;
  if (!join || !enable || !unsubscribe || join(&handle, on_runtime_call, NULL) != CUPTI_SUCCESS)
    return "refused to subscribe";
  for (size_t id = 0; id < runtime_entry_count; id++)
    if (is_watched(&runtime_entries[id]))
      enable(1, handle, CUPTI_CB_DOMAIN_RUNTIME_API, (CUpti_CallbackId)id);
  spare_activity_buffers(library);
  subscriber = handle;
  return "active";
}

static void start_now(void) {
  cupti_state = subscribe();
  if (!subscriber)
    report_verbose("no CUPTI (%s): calls that the runtime rejects by itself are not seen.",
                   cupti_state);
}

// The modes in which no launch is routine cost more than CUPTI anyway.
static bool can_wait(void) {
  if (options.cupti || !dispatch_allows_routine() || runtime_rejects_launches()) return false;
  if (!dispatch_notes_unseen_waits()) return false;
  return pytorch_tells_operator_lookups() && !runtime_is_called_by_user() &&
         pytorch_hook_set_device();
}

bool cupti_start(void) {
  if (!can_wait()) {
    start_now();
    return subscriber;
  }
  cupti_state = CUPTI_NOT_NEEDED;
  cupti_is_waiting = true;
  return false;
}

static bool is_overdue(void) { return cupti_is_waiting && runtime_is_called_by_user(); }

void cupti_start_if_needed(void) {
  if (inside_cuwhy || !is_overdue()) return;
  // Subscribing waits for the GPU's work. That could end a capture, or hang behind work that waits
  // for this thread.
  if (captures_are_under_way() || order_has_unseen_wait()) {
    coverage_reduce(REDUCED_LATE_CUPTI);
    return;
  }
  if (!atomic_exchange(&cupti_is_waiting, false)) return;
  if (runtime_caller_was_found_late()) coverage_reduce(REDUCED_LATE_CUPTI);
  int saved = errno;
  inside_cuwhy = true;
  start_now();
  inside_cuwhy = false;
  errno = saved;
}

void cupti_note_missed_callers(void) {
  if (is_overdue()) coverage_reduce(REDUCED_LATE_CUPTI);
}

static void step_aside(void) {
  profiler_seen = true;
  CUpti_SubscriberHandle handle = atomic_exchange(&subscriber, NULL);
  if (!handle) return;
  set_buffers_made_early(usual_buffers);
  unsubscribe(handle);
  cupti_state = "left to a profiler";
}

// Both versions take up to four pointers, so one type forwards either.
typedef CUptiResult Subscribe(void *, void *, void *, void *);

static const char *const subscribe_names[] = {"cuptiSubscribe", "cuptiSubscribe_v2"};
static Subscribe *_Atomic found_by_dlsym[2];

static CUptiResult forward(Subscribe *real, void *a, void *b, void *c, void *d) {
  step_aside();
  return real ? real(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;
}

#define SUBSCRIBE_HOOKS(version, symbol)                                                           \
  EXPORTED CUptiResult linked_##version(void *a, void *b, void *c, void *d) __asm__(symbol);       \
  CUptiResult linked_##version(void *a, void *b, void *c, void *d) {                               \
    return forward((Subscribe *)lookup_next(symbol, __builtin_return_address(0)), a, b, c, d);     \
  }                                                                                                \
  static CUptiResult found_##version(void *a, void *b, void *c, void *d) {                         \
    return forward(found_by_dlsym[version], a, b, c, d);                                           \
  }
SUBSCRIBE_HOOKS(0, "cuptiSubscribe")
SUBSCRIBE_HOOKS(1, "cuptiSubscribe_v2")

bool cupti_is_subscribe(const char *name) {
  return !strcmp(name, subscribe_names[0]) || !strcmp(name, subscribe_names[1]);
}

void *cupti_subscribe_hook(const char *name, void *real) {
  bool second = !strcmp(name, subscribe_names[1]);
  found_by_dlsym[second] = (Subscribe *)real;
  return (void *)(second ? found_1 : found_0);
}
