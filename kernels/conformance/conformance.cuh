// Each program here prints what CUDA answers to valid and invalid calls. NAME.txt is the output of
// NAME.cu on a real GPU, and a dry run must print the same. Nothing printed may depend on a
// kernel's results, on timing, or on which sm_90 card it is.
#pragma once

#include <cstdio>
#include <cuda.h>
#include <initializer_list>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(...) print_result(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) ((__VA_ARGS__), print_result(#__VA_ARGS__, cudaGetLastError()))
#define SHOW(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

inline void print_result(const char *call, cudaError_t result) {
  printf("%s -> %s\n", call, cudaGetErrorName(result));
  cudaGetLastError();
}

inline void print_result(const char *call, CUresult result) {
  const char *name;
  cuGetErrorName(result, &name);
  printf("%s -> %s\n", call, name);
}

constexpr cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;

inline char *device_bytes(size_t size) {
  char *bytes = nullptr;
  cudaMalloc(&bytes, size);
  return bytes;
}

inline char *pinned_bytes(size_t size) {
  char *bytes = nullptr;
  cudaMallocHost(&bytes, size);
  return bytes;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, flags);
  return event;
}

struct Group {
  const char *name;
  void (*calls)();
};
#define GROUP(calls)                                                                                                                                                     \
  Group { #calls, calls }

// Each group has a process of its own, so that it starts afresh and may crash.
inline int run(std::initializer_list<Group> groups) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  for (Group group : groups) {
    printf("# %s\n", group.name);
    if (fork() == 0) {
      group.calls();
      _exit(0);
    }
    int status;
    wait(&status);
    if (WIFSIGNALED(status)) printf("killed by signal %d\n", WTERMSIG(status));
  }
  return 0;
}
