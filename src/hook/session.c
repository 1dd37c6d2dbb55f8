#include "hook/session.h"

#include "base/host_memory.h"
#include "base/inlining.h"
#include "check/failure/api_error.h"
#include "check/failure/hidden_failure.h"
#include "check/host/leak.h"
#include "hook/call.h"
#include "hook/crash.h"
#include "hook/cupti.h"
#include "hook/driver_output.h"
#include "hook/pytorch_linked.h"
#include "hook/runtime_call.h"
#include "names/libraries.h"
#include "names/pattern.h"
#include "track/coverage.h"
#include "track/memory/suballocations.h"
#include "track/process/dump_file.h"
#include "track/process/reclaim.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_LISTED_DEVICES = 64 };

bool session_is_forked;
atomic_int session_runtime_version;
static atomic_bool opened, started;

static void reset_after_fork(void) {
  report_reset_after_fork();
  threads_reset_after_fork();
  coverage_reset_after_fork();
  hidden_failures_reset_after_fork();
  if (!started) return;
  session_is_forked = true;
  cupti_is_waiting = false;
  allocations_reset_after_fork();
  suballocations_reset_after_fork();
  failures_reset_after_fork();
}

static void open_once(void) {
  report_open();
  dispatch_open();
  driver_output_open();
  pthread_atfork(NULL, NULL, reset_after_fork);
  crash_watch();
  opened = true;
}

static SELDOM void bind_and_open(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  driver_bind(); // not under `once`: a constructor may wait for that, holding the loader's lock
  pthread_once(&once, open_once);
}

void session_open(void) {
  if (!opened) bind_and_open();
}

// The driver follows each reason with a line that only repeats the status.
static void note_driver_message(void *unused, int level, char *message, size_t length) {
  (void)unused, (void)level;
  Thread *thread =
      call_is_in_driver() || (!inside_cuwhy && runtime_call.name) ? thread_self() : NULL;
  if (!thread || !strncmp(message, "Returning ", 10) || !strncmp(message, "Sticky error", 12))
    return;
  snprintf(thread->driver_message, sizeof thread->driver_message, "%.*s", (int)length, message);
  thread->driver_message[strcspn(thread->driver_message, "\n")] = '\0';
}

static void describe_device(CUdevice device, DeviceRecord *record) {
  CUuuid uuid = {0};
  (void)ASK(device_name, record->name, sizeof record->name - 1, device);
  char *text = ASK(device_uuid, &uuid, device) == CUDA_SUCCESS ? stpcpy(record->uuid, "GPU") : NULL;
  for (int i = 0; text && i < 16; i++)
    text += sprintf(text, "%s%02x", !i || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                    (unsigned char)uuid.bytes[i]);
  record->sm = driver_device_sm(device);
  record->pageable_access =
      driver_device_attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
}

static SELDOM void try_to_start(void) {
  int count = 0;
  if (!driver.device_count) driver_bind(); // a stub library loads the driver during the first call
  if (ASK(device_count, &count) != CUDA_SUCCESS || atomic_exchange(&started, true)) return;
  dump_file_request();
  driver_output_watch();
  pytorch_hook_linked_files();
  void *listener;
  (void)ASK(register_log, note_driver_message, NULL, &listener);
  crash_watch(); // again, in case this is a child that was forked since
  static DeviceRecord devices[MOST_LISTED_DEVICES];
  StartRecord start = {.devices = devices, .cupti = cupti_start()};
  (void)ASK(version, &start.driver_version);
  for (; (int)start.device_count < count && start.device_count < MOST_LISTED_DEVICES;
       start.device_count++)
    describe_device((CUdevice)start.device_count, &devices[start.device_count]);
  report_start(&start);
}

bool session_has_started(void) { return started; }

void session_start(void) {
  if (!started) try_to_start();
}

static void summarize(void) {
  Coverage coverage = coverage_now();
  if (coverage.calls || !session_is_forked) report_summary(&coverage);
}

// glibc aborts on a corrupt heap with its lock held, and a report allocates.
static bool interrupted_the_allocator(void) {
  static const char *const functions[] = {"*alloc*", "*free", "*memalign", NULL};
  size_t count;
  const uintptr_t *frames = stack_frames(stack_capture_native(), &count);
  Dl_info info;
  for (size_t i = 0; i < count; i++)
    if (dladdr((void *)(frames[i] - 1), &info) && library_kind(info.dli_fname) == LIBRARY_SYSTEM &&
        matches_any(info.dli_sname, functions))
      return true;
  return false;
}

void session_summarize(void) {
  if (!inside_cuwhy && hidden_failure_is_recent() && !interrupted_the_allocator()) {
    inside_cuwhy = driver_off_limits = true;
    report_hidden_failure("died of a signal");
    inside_cuwhy = driver_off_limits = false;
  }
  summarize();
}

// A static runtime has no symbol to go by, but it alone asks the driver for this name.
static int holds_runtime(struct dl_phdr_info *module, size_t size, void *unused) {
  static const char mark[] = "cuGetExportTable";
  (void)size, (void)unused;
  const char *path = module->dlpi_name;
  if (module_is(path, "libcudart")) return 1;
  if (!library_may_be_users(path) || library_is_binding(path)) return 0;
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
        memmem((void *)(module->dlpi_addr + segment->p_vaddr), segment->p_filesz, mark,
               sizeof mark))
      return 1;
  }
  return 0;
}

// A runtime that finds no driver calls nothing that we hook, but leaves the loader's error unread.
// So may a program that only looks whether there is a GPU, and does without.
static bool report_if_driver_was_missing(int status) {
  const char *error = dlerror();
  if (!error || strncmp(error, "libcuda.so", 10) != 0 || !dl_iterate_phdr(holds_runtime, NULL))
    return false;
  if (!status && framework_is_loaded()) return false;
  char *reason = strdup(error);
  if (!reason) return false;
  report_open();
  report_missing_driver(reason);
  free(reason);
  return true;
}

static void at_exit(int status, void *unused) {
  (void)unused;
  int own_status = status & 0xff;
  if (lock_held_here() || (!opened && !report_if_driver_was_missing(own_status))) return;
  // A signal handler may have left our own code, with a listener's lock held.
  bool can_poll = !inside_cuwhy || call_is_in_driver();
  inside_cuwhy = driver_off_limits = true;
  reclaim_pause(); // other threads go on until the process ends
  if (!session_is_forked) {
    if (can_poll) dispatch_poll();
    check_leaks();
    cupti_note_missed_callers();
  }
  reclaim_resume();
  if (own_status) {
    char ending[32];
    snprintf(ending, sizeof ending, "exited with status %d", own_status);
    report_hidden_failure(ending);
  }
  summarize();
  int wanted = report_exit_status(status);
  if (wanted != status) exit(wanted); // glibc goes on with the remaining handlers and flushes
}

// Registered this early, the handler runs after the program's own and after all destructors.
__attribute__((constructor)) static void watch_exit(void) { on_exit(at_exit, NULL); }
