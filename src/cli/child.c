#include "cli/child.h"

#include "cli/complain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_default_action(int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &one, NULL);
  sigprocmask(SIG_BLOCK, &one, NULL);
}

void die_by_signal(int number) {
  prctl(PR_SET_DUMPABLE, 0); // the core that matters is the program's
  signal(number, SIG_DFL);
  take_default_action(number);
}

static bool stops_a_job(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// A terminal signals its whole foreground group, so the program has those already.
static bool program_has_it(const siginfo_t *info, pid_t child) {
  if (info->si_code != SI_KERNEL) return info->si_pid == child;
  int number = info->si_signo;
  if (number == SIGHUP) return getsid(0) != getpid(); // a hangup reaches the session's leader alone
  return number == SIGINT || number == SIGQUIT || number == SIGWINCH || stops_a_job(number);
}

static int wait_passing_signals(pid_t child, const sigset_t *signals) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info;
    int number = sigwaitinfo(signals, &info);
    if (number < 0 || number == SIGCHLD) continue;
    if (!program_has_it(&info, child)) kill(child, number);
    if (stops_a_job(number)) take_default_action(number);
  }
  return status;
}

// Out of line, or GCC with UBSan warns of a null `program` on a path of its own making.
static __attribute__((noinline, nonnull)) Outcome failed_to_start(const char *program, int error) {
  bool in_this_folder = error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0;
  if (in_this_folder)
    say("cannot run %s: it is not on PATH. Did you mean ./%s?", program, program);
  else
    say("cannot run %s: %s", program, strerror(error));
  return (Outcome){.status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE};
}

Outcome child_run(char **command) {
  sigset_t all, inherited_mask;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &inherited_mask);
  sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL); // ignoring it would lose the status
  int exec_error[2], error = 0;
  pid_t launcher = getpid(), child = pipe2(exec_error, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) return failed_to_start(command[0], errno);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // the one signal that cannot be passed on
    if (getppid() != launcher) raise(SIGKILL);
    signal(SIGCHLD, inherited_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(command[0], command);
    error = errno;
    _exit(write(exec_error[1], &error, sizeof error) < 0 ? STATUS_CANNOT_EXECUTE : 0);
  }
  close(exec_error[1]);
  bool failed = read(exec_error[0], &error, sizeof error) == sizeof error;
  close(exec_error[0]);
  int status = wait_passing_signals(child, &all);
  if (failed) return failed_to_start(command[0], error);
  if (WIFSIGNALED(status)) return (Outcome){true, 128 + WTERMSIG(status), WTERMSIG(status)};
  return (Outcome){true, WEXITSTATUS(status), 0};
}
