// Forks, exits, and does things to its descriptors.
#include "support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

void correct(void) {
  use_device(0);
  work_correctly(load_kernel("store"), NULL);
}

void faulty(void) {
  correct();
  free_twice();
  puts("carried on");
}

void keeps_errno(void) {
  use_device(0);
  CUfunction store = load_kernel("store");
  CUdeviceptr buffer = allocate();
  errno = EDOM;
  OK(launch(store, buffer, NULL));
  EXPECT(cuMemFree(buffer + 1) != CUDA_SUCCESS);
  EXPECT(errno == EDOM && !dlerror());
}

void fork_before_start(void) {
  int version;
  OK(cuDriverGetVersion(&version));
  pid_t child = fork();
  if (!child) {
    faulty();
    exit(0);
  }
  OK(wait_for(child));
  correct();
}

void fork_after_error(void) {
  faulty();
  pid_t child = fork();
  if (!child) exit(0);
  printf("child %d\n", wait_for(child));
}

void cuda_in_forked_child(void) {
  correct();
  pid_t child = fork();
  CUdeviceptr buffer;
  if (!child) exit(cuMemAlloc(&buffer, BYTES));
  printf("child %d\n", WEXITSTATUS(wait_for(child)));
}

static CUdeviceptr freed_at_exit;
static void free_at_exit(void) { printf("freed: %d\n", cuMemFree(freed_at_exit)); }

void free_in_exit_handler(void) {
  atexit(free_at_exit);
  use_device(0);
  freed_at_exit = allocate();
}

static int errs_in_destructor;
__attribute__((destructor)) static void destructor(void) {
  if (errs_in_destructor) free_twice();
}

void error_in_destructor(void) {
  correct();
  errs_in_destructor = 1;
  printf("still in the buffer"); // no newline
}

void reuse_descriptors(void) {
  correct();
  int file = open(arguments[0], O_WRONLY | O_CREAT, 0600);
  for (int number = file + 1; number < 512; number++) EXPECT(dup2(file, number) == number);
  free_twice();
  for (int number = file; number < 512; number++) EXPECT(write(number, "x", 1) == 1);
}

void close_descriptors(void) {
  correct();
  for (int number = 0; number < 512; number++) close(number);
  OK(chdir("/"));
  free_twice();
  EXPECT(open("/dev/null", O_RDONLY) == 0);
}

void no_descriptor_left(void) {
  correct();
  OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));
  free_twice();
}

void stderr_is_a_broken_pipe(void) {
  int ends[2];
  correct();
  OK(pipe(ends));
  dup2(ends[1], STDERR_FILENO);
  close(ends[0]);
  free_twice();
}

void file_size_limit(void) {
  correct();
  OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}));
  free_twice();
}

void killed(void) {
  faulty();
  launch(load_kernel("store"), (CUdeviceptr)malloc(BYTES), NULL);
  raise(SIGKILL);
}
