#include "symbolize/nvcc_code.h"

#include "names/pattern.h"
#include "symbolize/code.h"

// The runtime's inner functions in CUDA 13, 12 and older versions.
static const char *const RUNTIME_INTERNALS[] = {"libcudart_static_*", "__cudart#*", "_ZN6cudart*",
                                                NULL};
static const char *const RUNTIME_ENTRY_POINTS[] = {"cuda^*", "__cuda^*", NULL};

// The runtime is one object file, so its entry points lie between __cudaRegisterFatBinary and its
// last inner function. A user's own cudaInit lies outside.
bool nvcc_is_runtime_symbol(Module *module, const Symbol *function) {
  if (matches_any(function->name, RUNTIME_INTERNALS)) return true;
  if (!matches_any(function->name, RUNTIME_ENTRY_POINTS)) return false;
  size_t count;
  const Symbol *symbols = module_symbols(module, &count);
  bool after_first = false, before_last = false;
  for (const Symbol *it = symbols; it < symbols + count; it++) {
    if (!it->is_function) continue;
    if (it->start <= function->start)
      after_first = after_first || strcmp(it->name, "__cudaRegisterFatBinary") == 0;
    else
      before_last = before_last || matches_any(it->name, RUNTIME_INTERNALS);
  }
  return after_first && before_last;
}

static const char *entry_name_at(Module *module, uint64_t address) {
  Bytes bytes = module_bytes(module, address);
  size_t length = 0;
  while (length < bytes.size && is_word_character((char)bytes.at[length])) length++;
  if (length == bytes.size || bytes.at[length]) return NULL;
  return matches_any((const char *)bytes.at, RUNTIME_ENTRY_POINTS) ? (const char *)bytes.at : NULL;
}

// The entry point's name that a function mentions, if it mentions just one.
static const char *sole_entry_name(Module *module, Bytes function) {
  const char *sole = NULL;
  size_t position = 0;
  for (uint64_t found;
       (found = decode_next_reference(code_machine(module), function, &position));) {
    const char *name = entry_name_at(module, found);
    if (name && sole && name != sole) return NULL;
    if (name) sole = name;
  }
  return sole;
}

// Each entry point hands its own name to profilers. A user's error message may hold such a name
// too, but hundreds of entry points lie side by side.
const char *nvcc_runtime_entry_at(Module *module, uint64_t address) {
  enum { NEIGHBOURS_EACH_WAY = 24, FEWEST_ALIKE = 16 };
  Bytes before = code_function_at(module, address), after = before;
  const char *name = sole_entry_name(module, before);
  unsigned alike = 0;
  for (int i = 0; name && i < NEIGHBOURS_EACH_WAY; i++) {
    if (before.size) before = code_function_at(module, before.address - 1);
    if (after.size) after = code_function_at(module, after.address + after.size);
    alike += !!sole_entry_name(module, before) + !!sole_entry_name(module, after);
  }
  return alike >= FEWEST_ALIKE ? name : NULL;
}

// GCC specialises a function for constant arguments as a copy called "NAME.constprop.0".
static uint64_t original_of(Module *module, uint64_t function) {
  const Symbol *copy = module_symbol_at(module, function);
  const char *dot = copy ? strchr(copy->name, '.') : NULL;
  if (!dot) return function;
  size_t count, length = (size_t)(dot - copy->name);
  const Symbol *symbols = module_symbols(module, &count);
  for (const Symbol *it = symbols; it < symbols + count; it++)
    if (strncmp(it->name, copy->name, length) == 0 && !it->name[length]) return it->start;
  return function;
}

// <<<>>> calls a host function whose address identifies the kernel, so that function, or a stub
// inside it, passes this very address to the runtime.
size_t nvcc_count_launch_stubs(Module *module, const uint64_t *frames, size_t count) {
  for (size_t stubs = 1; stubs < count; stubs++) {
    uint64_t called = code_callee(module, frames[stubs]).address;
    if (!called) called = code_function_at(module, frames[stubs - 1]).address;
    called = original_of(module, called);
    for (size_t i = 0; i < stubs; i++)
      if (code_takes_address(module, code_function_at(module, frames[i]), called)) return stubs;
  }
  return 0;
}

// Each source file has a function that hands its shadows' addresses to __cudaRegisterVar.
bool nvcc_is_device_shadow(Module *module, const Symbol *variable) {
  static const char *const registrars[] = {"_ZL*__nv_cudaEntityRegisterCallback*",
                                           "_ZL*__sti____cudaRegisterAll*", NULL};
  if (variable->is_function || matches(variable->name, "_ZL*__cudaFatCubinHandle*") ||
      matches(variable->name, "_ZL*__fatDeviceText*"))
    return false;
  size_t count;
  const Symbol *symbols = module_symbols(module, &count);
  for (const Symbol *it = symbols; it < symbols + count; it++)
    if (it->is_function && matches_any(it->name, registrars) &&
        code_takes_address(module, code_function_at(module, it->start), variable->start))
      return true;
  return false;
}
