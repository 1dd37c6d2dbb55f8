// Asks for a site from hosts that would notice a careless child process. Exits 0 if none did.
#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t disturbed, finished;

static void on_signal(int number) { disturbed = number; }
static void on_fork(void) { disturbed = 1; }

static void *ask(void *unused) {
  probe_site(__LINE__);
  return unused;
}

static void *reap(void *unused) {
  while (!__atomic_load_n(&finished, __ATOMIC_RELAXED)) {
    if (waitpid(-1, NULL, WNOHANG) != -1) disturbed = 1;
    usleep(100);
  }
  return unused;
}

static void ask_beside_reaper(void) {
  pthread_t reaper;
  pthread_create(&reaper, NULL, reap, NULL);
  ask(NULL);
  __atomic_store_n(&finished, 1, __ATOMIC_RELAXED);
  pthread_join(reaper, NULL);
}

static void ask_from_small_threads(void) {
  pthread_t threads[4];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], &small, ask, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

static void ask_without_standard_streams(void) {
  static char buffer[1 << 16];
  int output = dup(STDOUT_FILENO);
  for (int i = 0; i < 3; i++) close(i);
  stdout = fdopen(output, "w");
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  ask(NULL);
  if (open("/dev/null", O_RDONLY) != 0) disturbed = 1;
}

int main(int argc, char **argv) {
  const char *way = argc > 1 ? argv[1] : "plain";
  signal(SIGCHLD, strcmp(way, "ignoring-children") == 0 ? SIG_IGN : on_signal);
  signal(SIGPIPE, on_signal);
  pthread_atfork(on_fork, on_fork, on_fork);
  if (strcmp(way, "deleted") == 0) unlink(argv[0]);
  if (strcmp(way, "elsewhere") == 0 && chdir("/") != 0) return 2;

  if (strcmp(way, "reaping") == 0)
    ask_beside_reaper();
  else if (strcmp(way, "threads") == 0)
    ask_from_small_threads();
  else if (strcmp(way, "closed-streams") == 0)
    ask_without_standard_streams();
  else
    ask(NULL);
  int left_a_child = waitpid(-1, NULL, WNOHANG | __WALL) != -1 || errno != ECHILD;
  return disturbed || left_a_child;
}
