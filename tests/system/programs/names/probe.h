// A preloaded library that stands where libcuwhy.so would, and prints src/names' answers as JSON.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// From now until the next call, each new stack that reaches the probe through a pthread function
// is printed with `line`. The CUDA runtime calls those even with no driver. 0 stops it.
void probe_watch(int line);
// Prints the caller's stack.
void probe_site(int line);
// Prints the stack of a later SIGSEGV, and exits.
void probe_catch_fault(int line);
void probe_symbol(const char *label, const void *address);
// Each query is "KERNEL PARAMETER OFFSET..." or "VARIABLE - OFFSET...".
void probe_members(int count, char **queries);
// Answers the queries again for each stack that is watched.
void probe_members_when_watched(int count, char **queries);

#ifdef __cplusplus
}
#endif

#define WATCHED(...)                                                                               \
  do {                                                                                             \
    probe_watch(__LINE__);                                                                         \
    __VA_ARGS__;                                                                                   \
    probe_watch(0);                                                                                \
  } while (0)
