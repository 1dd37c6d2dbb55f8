#include "check/analysis/caller.h"

#include "base/host_memory.h"
#include "base/inlining.h"
#include "names/libraries.h"

#include <stdatomic.h>

// These make no call of their own. A system library shows above a tail call.
static bool only_passes_calls_on(const char *path) {
  if (library_kind(path) == LIBRARY_SYSTEM) return !library_is_binding(path);
  return library_kind(path) == LIBRARY_CUDA && !module_is(path, "libnvidia-");
}

uintptr_t caller_address(StackId stack) {
  LoadedModule own = {0}, module;
  host_module_of((uintptr_t)caller_address, &own);
  size_t count;
  const uintptr_t *frames = stack_frames(stack, &count);
  for (size_t i = 0; i < count && host_module_of(frames[i], &module); i++)
    if (module.path != own.path && !only_passes_calls_on(module.path)) return frames[i];
  return 0;
}

const char *caller_module(StackId stack) {
  LoadedModule module;
  return host_module_of(caller_address(stack), &module) ? module.path : NULL;
}

static Caller caller_at(const char *path) {
  if (!path) return CALLER_FRAMEWORK;
  if (library_is_binding(path)) return CALLER_BINDING;
  if (library_kind(path) != LIBRARY_OTHER) return CALLER_VENDOR;
  return library_is_framework(path) ? CALLER_FRAMEWORK : CALLER_USER;
}

// A verdict is a Caller with these bits.
enum { CALLER_BITS = 3, IS_PYTORCH = 4, IS_JUDGED = 8 };

// Stacks with a Python part are numbered in a row, so a framework's share a few cache lines.
static _Atomic uint8_t verdicts[STACK_IDS];

static OUT_OF_LINE unsigned judge(StackId stack) {
  StackId native = stack_native(stack);
  if (!verdicts[native]) {
    const char *path = caller_module(native);
    bool is_pytorch = !path || module_is(path, "libtorch") || module_is(path, "libc10");
    verdicts[native] = IS_JUDGED | (is_pytorch ? IS_PYTORCH : 0) | caller_at(path);
  }
  verdicts[stack] = verdicts[native];
  return verdicts[stack];
}

static unsigned verdict_on(StackId stack) {
  unsigned verdict = verdicts[stack];
  return verdict ? verdict : judge(stack);
}

Caller caller_of(StackId stack) { return (Caller)(verdict_on(stack) & CALLER_BITS); }

Caller caller_behind_binding(StackId stack) {
  Caller caller = caller_of(stack);
  if (caller != CALLER_BINDING) return caller;
  return framework_is_loaded() ? CALLER_FRAMEWORK : CALLER_USER;
}

bool caller_is_pytorch(StackId stack) { return verdict_on(stack) & IS_PYTORCH; }
