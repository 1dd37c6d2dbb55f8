// Runs a program beside the host so that the host cannot tell: no SIGCHLD, nothing for wait() to
// find, no atfork handlers, no copy of the address space, no inherited preload or descriptors.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct HelperProcess {
  int socket;   // the other end is the program's descriptor 0
  pid_t keeper; // the program's parent; 0 when nothing runs
  struct KeeperMemory *memory;
} HelperProcess;

// A program that cannot be executed shows as a closed socket.
bool helper_start(HelperProcess *helper, const char *path);
// Kills the program if need be. Does nothing when none was started.
void helper_stop(HelperProcess *helper);
