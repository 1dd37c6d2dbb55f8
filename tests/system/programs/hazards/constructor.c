// Makes its first CUDA call while it is being loaded, just after another thread has begun one.
#include "support.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>

static __typeof__(cuInit) *start;
static _Atomic pid_t other_thread;
static atomic_bool other_is_done;

static void *start_cuda(void *unused) {
  other_thread = (pid_t)syscall(SYS_gettid);
  OK(start(0));
  other_is_done = 1;
  return NULL;
}

static int is_asleep(pid_t thread) {
  char path[64], status[256] = {0};
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  int file = open(path, O_RDONLY);
  int asleep = read(file, status, sizeof status - 1) > 0 && strstr(status, ") S ");
  close(file);
  return asleep;
}

__attribute__((constructor)) static void construct(void) {
  pthread_t thread;
  alarm(60); // ends a deadlock
  start = dlsym(open_library("libcuda.so.1", 0), "cuInit");
  OK(pthread_create(&thread, NULL, start_cuda, NULL));
  while (!other_is_done && !is_asleep(other_thread)) usleep(1000);
  OK(start(0));
}

void loaded(void) { puts("loaded"); }
