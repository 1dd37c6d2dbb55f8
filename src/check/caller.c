#include "check/caller.h"

#include "base/handle_map.h"
#include "base/host_memory.h"
#include "names/names.h"

static Caller judge(StackId stack) {
  LoadedModule own = {0}, module;
  host_module_of((uintptr_t)judge, &own);
  size_t count;
  const uintptr_t *frames = stack_frames(stack, &count);
  for (size_t i = 0; i < count; i++) {
    if (!host_module_of(frames[i], &module)) return CALLER_LIBRARY; // code made at run time
    if (module.path == own.path || module_is(module.path, "libcudart") ||
        module_is(module.path, "libcuda.") || module_is(module.path, "libcupti"))
      continue;
    if (names_in_vendor_library(frames[i])) return CALLER_VENDOR;
    return *module.path ? CALLER_LIBRARY : CALLER_PROGRAM;
  }
  return CALLER_LIBRARY;
}

Caller caller_of(StackId stack) {
  enum { SLOTS = 1 << 13 };
  static HandleSlot slots[SLOTS];
  static HandleMap known = {slots, SLOTS, 0};
  uint64_t answer = handle_map_get(&known, stack);
  if (!answer) handle_map_put(&known, stack, answer = judge(stack) + 1);
  return (Caller)(answer - 1);
}
