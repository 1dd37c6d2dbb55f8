#include "hook/crash.h"

#include "base/libc_dlsym.h"
#include "check/host_access.h"
#include "hook/call.h"
#include "hook/session.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { REPORT_STACK_BYTES = 1 << 20 };

typedef int SetAction(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t SetHandler(int, sighandler_t);

typedef struct Fault {
  uint64_t address;
  uintptr_t pc;
  bool is_write, on_cuda_memory;
} Fault;

void call_on_stack(void *argument, void (*function)(void *), void *top);

static _Atomic pid_t watched_process;
// What the program believes is installed. Two copies, so that a handler never reads half of one.
static struct sigaction programs_actions[2];
static atomic_uint current;

static void *next_sigaction, *next_signal;

RUNS_EARLY static int real_sigaction(int number, const struct sigaction *action,
                                     struct sigaction *old) {
  return ((SetAction *)libc_next("sigaction", &next_sigaction))(number, action, old);
}

// Handlers call these two, and a look-up is not safe there.
__attribute__((constructor)) static void find_real_functions(void) {
  libc_next("sigaction", &next_sigaction);
  libc_next("signal", &next_signal);
}

static void read_context(const ucontext_t *context, Fault *into) {
#if defined(__x86_64__)
  into->pc = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
  into->is_write = context->uc_mcontext.gregs[REG_ERR] & 2;
#else // the syndrome's record follows that of the vector registers
  into->pc = context->uc_mcontext.pc;
  const uint32_t *record = (const uint32_t *)context->uc_mcontext.__reserved;
  while (record[0] && record[0] != 0x45535201) record += record[1] / 4;
  into->is_write = record[0] && record[2] & 1 << 6;
#endif
}

static void explain(void *data) {
  const Fault *fault = data;
  StackId stack = stack_capture_interrupted(fault->pc);
  bool was_inside = inside_cuwhy, was_off_limits = driver_off_limits;
  inside_cuwhy = driver_off_limits = true;
  if ((fault->on_cuda_memory && check_host_access(fault->address, fault->is_write, stack)) ||
      call_explain_crash(fault->address, stack))
    session_summarize();
  inside_cuwhy = was_inside;
  driver_off_limits = was_off_limits;
}

// An alternate signal stack is too small for the unwinder and a report. Once we have left it, the
// kernel would deliver the next signal on top of our frames, so all are held.
static void explain_on_own_stack(Fault *fault) {
  char *stack = mmap(NULL, REPORT_STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return;
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  call_on_stack(fault, explain, stack + REPORT_STACK_BYTES);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  munmap(stack, REPORT_STACK_BYTES);
}

static void examine(const siginfo_t *info, const ucontext_t *context, bool has_handler) {
  static atomic_flag busy = ATOMIC_FLAG_INIT;
  static THREAD_LOCAL bool examining;
  bool in_our_code = inside_cuwhy && !call_is_in_driver();
  if (info->si_code <= 0 || examining || in_our_code || lock_held_here() || session_is_forked)
    return;
  Fault here = {.address = (uintptr_t)info->si_addr};
  here.on_cuda_memory = is_cuda_fault_address(here.address);
  // A garbage collector protects its own pages, and opens them when the driver copies into one.
  bool may_recover = has_handler && info->si_code == SEGV_ACCERR;
  if (!here.on_cuda_memory && (!call_is_in_driver() || may_recover)) return;
  examining = true;
  read_context(context, &here);
  // A second thread waits, or its death would cut the report short.
  while (atomic_flag_test_and_set(&busy)) nanosleep(&(struct timespec){0, 1000000}, NULL);
  explain_on_own_stack(&here);
  atomic_flag_clear(&busy);
  examining = false;
}

static void on_segmentation_fault(int number, siginfo_t *info, void *context) {
  int saved = errno;
  struct sigaction action = programs_actions[current % 2];
  examine(info, context, action.sa_handler != SIG_DFL);
  errno = saved;
  if (action.sa_handler == SIG_DFL) {
    real_sigaction(number, &action, NULL); // a real fault now repeats, with its own context
    if (info->si_code <= 0) raise(number);
  } else if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

// Ours is installed with the program's mask and flags, so the kernel treats the signal the same.
static int install_in_front_of(const struct sigaction *wanted) {
  // A child of vfork, like Python's subprocess, resets its handlers in its parent's memory.
  if (wanted->sa_handler == SIG_IGN || getpid() != watched_process)
    return real_sigaction(SIGSEGV, wanted, NULL);
  struct sigaction ours = *wanted;
  ours.sa_sigaction = on_segmentation_fault;
  ours.sa_flags |= SA_SIGINFO | (wanted->sa_handler == SIG_DFL ? SA_ONSTACK : 0);
  if (wanted->sa_sigaction != on_segmentation_fault) {
    programs_actions[(current + 1) % 2] = *wanted;
    current++;
  }
  return real_sigaction(SIGSEGV, &ours, NULL);
}

static int exchange_action(const struct sigaction *action, struct sigaction *old) {
  struct sigaction before;
  if (real_sigaction(SIGSEGV, NULL, &before)) return -1;
  if (before.sa_sigaction == on_segmentation_fault) before = programs_actions[current % 2];
  if (action && install_in_front_of(action)) return -1;
  if (old) *old = before;
  return 0;
}

void crash_watch(void) {
  struct sigaction installed;
  watched_process = getpid();
  if (!real_sigaction(SIGSEGV, NULL, &installed)) install_in_front_of(&installed);
}

// MPI and Python's faulthandler may install theirs after CUDA has started.
EXPORTED RUNS_EARLY int sigaction(int number, const struct sigaction *action,
                                  struct sigaction *old) {
  return number == SIGSEGV && watched_process ? exchange_action(action, old)
                                              : real_sigaction(number, action, old);
}

EXPORTED RUNS_EARLY sighandler_t signal(int number, sighandler_t handler) {
  if (number == SIGSEGV && watched_process) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
    return exchange_action(&action, &old) ? SIG_ERR : old.sa_handler;
  }
  return ((SetHandler *)libc_next("signal", &next_signal))(number, handler);
}
