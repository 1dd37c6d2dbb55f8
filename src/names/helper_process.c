// A child with exit signal 0 raises no SIGCHLD and is hidden from wait(), but execve resets that.
// So the hidden child, the keeper, never executes anything: it starts the program and reaps it.
#include "names/helper_process.h"

#include "names/pattern.h"
#include "names/raw_syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// clone() under the name that ThreadSanitizer does not intercept; it would take this for a fork.
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

enum { STACK_BYTES = 32 << 10, FIRST_FREE_DESCRIPTOR = 3 };

typedef struct KeeperMemory {
  _Alignas(16) char keeper_stack[STACK_BYTES];
  _Alignas(16) char program_stack[STACK_BYTES];
  const char *arguments[2], *environment[2];
  int socket;
  char strings[];
} KeeperMemory;

enum { MEMORY_BYTES = 4 * STACK_BYTES };

typedef uint64_t KernelSignalSet;
#define SIGNAL_BIT(number) ((KernelSignalSet)1 << ((number)-1))

typedef struct KernelDirectoryEntry {
  uint64_t inode, offset;
  unsigned short length;
  unsigned char type;
  char name[];
} KernelDirectoryEntry;

// close_range is missing from older kernels and sandboxes, and the limit may be a billion.
WITHOUT_LIBC static bool close_all_but_input(void) {
  raw_syscall(SYS_close, STDOUT_FILENO, 0, 0, 0); // makes room in a full table
  long folder = raw_syscall(SYS_openat, AT_FDCWD, (long)"/proc/self/fd", O_RDONLY | O_CLOEXEC, 0);
  if (folder < 0) return false;
  _Alignas(KernelDirectoryEntry) char entries[2048];
  long size;
  while ((size = raw_syscall(SYS_getdents64, folder, (long)entries, sizeof entries, 0)) > 0) {
    for (long at = 0; at < size;) {
      const KernelDirectoryEntry *entry = (const KernelDirectoryEntry *)(entries + at);
      long descriptor = 0;
      // NOLINTNEXTLINE(clang-analyzer-core.*): the kernel filled the buffer
      for (const char *digit = entry->name; *digit >= '0' && *digit <= '9'; digit++)
        descriptor = 10 * descriptor + (*digit - '0');
      if (descriptor != STDIN_FILENO && descriptor != folder)
        raw_syscall(SYS_close, descriptor, 0, 0, 0);
      at += entry->length;
    }
  }
  return size == 0;
}

WITHOUT_LIBC static int execute_program(void *argument) {
  const KeeperMemory *memory = argument;
  return (int)raw_syscall(SYS_execve, (long)memory->arguments[0], (long)memory->arguments,
                          (long)memory->environment, 0);
}

// Runs with every signal blocked, in the host's memory and on the starting thread's TLS.
WITHOUT_LIBC static int keep(void *argument) {
  static const uint64_t default_action[4];
  static const KernelSignalSet endings = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGTERM);
  KeeperMemory *memory = argument;
  raw_syscall(SYS_rt_sigaction, SIGCHLD, (long)default_action, 0, sizeof endings);
  if (raw_syscall(SYS_dup3, memory->socket, STDIN_FILENO, 0, 0) < 0) return 1;
  if (!close_all_but_input()) return 1;
  int program = __clone(execute_program, memory->program_stack + STACK_BYTES,
                        CLONE_VM | CLONE_VFORK | SIGCHLD, memory);
  if (program < 0) return 1;
  raw_syscall(SYS_close, STDIN_FILENO, 0, 0, 0);
  while (raw_syscall(SYS_rt_sigtimedwait, (long)&endings, 0, 0, sizeof endings) == -EINTR) continue;
  raw_syscall(SYS_kill, program, SIGKILL, 0, 0);
  raw_syscall(SYS_wait4, program, 0, 0, 0);
  return 0;
}

static const char *environment_entry(const char *pattern) {
  for (char **entry = environ; entry && *entry; entry++)
    if (matches(*entry, pattern)) return *entry;
  return NULL;
}

// The program gets only LD_LIBRARY_PATH, which it may need to find libdw.
static KeeperMemory *new_keeper_memory(const char *path, int socket) {
  const char *libraries = environment_entry("LD_LIBRARY_PATH=*");
  size_t path_size = strlen(path) + 1, libraries_size = libraries ? strlen(libraries) + 1 : 0;
  if (sizeof(KeeperMemory) + path_size + libraries_size > MEMORY_BYTES) return NULL;
  KeeperMemory *memory =
      mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return NULL;
  memory->socket = socket;
  memory->arguments[0] = memcpy(memory->strings, path, path_size);
  if (libraries)
    memory->environment[0] = memcpy(memory->strings + path_size, libraries, libraries_size);
  return memory;
}

static pid_t start_keeper(KeeperMemory *memory) {
  // Valgrind ends a program that shares its memory with anything but a thread.
  int sharing = environment_entry("LD_PRELOAD=*/vgpreload_*") ? 0 : CLONE_VM;
  KernelSignalSet all = ~(KernelSignalSet)0, before = 0;
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&before, sizeof all);
  // Without CLONE_UNTRACED a debugger would take the keeper for a thread.
  pid_t keeper =
      __clone(keep, memory->keeper_stack + STACK_BYTES, sharing | CLONE_UNTRACED, memory);
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&before, 0, sizeof before);
  return keeper;
}

// A host that closed its standard streams may still print to them.
static int away_from_standard_streams(int descriptor) {
  if (descriptor >= FIRST_FREE_DESCRIPTOR) return descriptor;
  int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
  close(descriptor);
  return moved;
}

bool helper_start(HelperProcess *helper, const char *path) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
  int ours = away_from_standard_streams(ends[0]), theirs = away_from_standard_streams(ends[1]);
  KeeperMemory *memory = ours >= 0 && theirs >= 0 ? new_keeper_memory(path, theirs) : NULL;
  pid_t keeper = memory ? start_keeper(memory) : -1;
  if (theirs >= 0) close(theirs);
  if (keeper > 0) {
    *helper = (HelperProcess){ours, keeper, memory};
    return true;
  }
  if (ours >= 0) close(ours);
  if (memory) munmap(memory, MEMORY_BYTES);
  return false;
}

void helper_stop(HelperProcess *helper) {
  if (!helper->keeper) return;
  close(helper->socket);
  // A host that waits with __WALL may have reaped the keeper, whose id is then no longer ours.
  if (waitpid(helper->keeper, NULL, __WCLONE | WNOHANG) == 0) {
    kill(helper->keeper, SIGTERM);
    while (waitpid(helper->keeper, NULL, __WCLONE) < 0 && errno == EINTR) continue;
  }
  munmap(helper->memory, MEMORY_BYTES);
  *helper = (HelperProcess){0};
}
