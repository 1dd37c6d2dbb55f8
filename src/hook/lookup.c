#include "hook/lookup.h"

#include "base/dynamic_section.h"
#include "base/host_memory.h"
#include "base/inlining.h"
#include "base/libc_dlsym.h"
#include "hook/cupti.h"
#include "hook/nvrtc.h"
#include "hook/nvrtc_linked.h"
#include "hook/pytorch_linked.h"
#include "hook/runtime_callers.h"
#include "hook/session.h"
#include "hook/unknown_call.h"
#include "names/libraries.h"
#include "names/pattern.h"
#include "track/process/harmless_calls.h"
#include "track/process/unseen.h"

#include <dlfcn.h>
#include <errno.h>

static size_t first_entry_from(const char *name) {
  size_t low = 0, high = entry_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (strcmp(entries[middle].symbol, name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool is_ours(void *function) {
  LoadedModule own, module;
  return host_module_of((uintptr_t)function, &module) && host_module_of((uintptr_t)is_ours, &own) &&
         module.path == own.path;
}

static void *in_scope_of(void *caller, const char *symbol) {
  LoadedModule module;
  void *scope = host_module_of((uintptr_t)caller, &module) && *module.path
                    ? dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD)
                    : NULL;
  void *function = scope ? libc_dlsym(scope, symbol) : NULL;
  if (scope) dlclose(scope);
  return is_ours(function) ? NULL : function;
}

// RTLD_NEXT does not see a library that was opened with RTLD_LOCAL.
static void *visible_to(void *caller, const char *symbol) {
  void *function = libc_dlsym(RTLD_NEXT, symbol);
  return function ? function : in_scope_of(caller, symbol);
}

SELDOM void *lookup_next(const char *symbol, void *caller) {
  void *function = visible_to(caller, symbol);
  if (!function && driver_library()) function = libc_dlsym(driver_library(), symbol);
  return function;
}

SELDOM void *entry_link(size_t index, void *caller) {
  int saved = errno;
  void *real = lookup_next(entries[index].symbol, caller);
  entry_states[index].real[ROUTE_LINKED] = real;
  dlerror();
  errno = saved;
  return real;
}

// A hook forwards to one function. A second of the same name is left as it is.
static void *bind_hook(size_t index, Route route, void *function) {
  void *bound = NULL;
  driver_library(); // pins the driver, so that what we forward to stays loaded
  bool fits = atomic_compare_exchange_strong(&entry_states[index].real[route], &bound, function) ||
              bound == function;
  return fits ? entry_hook(index, route) : function;
}

// A name stands for several variants. The one returned is recognised by its address, never guessed.
void *lookup_hook_for(const char *name, void *function) {
  void *library = driver_library();
  size_t length = strlen(name), first = first_entry_from(name), end = first;
  if (!length || !library || is_ours(function)) return function;
  for (; end < entry_count && !strncmp(entries[end].symbol, name, length); end++)
    if (!strcmp(entries[end].name, name) && libc_dlsym(library, entries[end].symbol) == function)
      return bind_hook(end, ROUTE_PROC_ADDRESS, function);
  dlerror();
  Dl_info exported; // another interposer's function, under the variant's name
  bool is_named = first != end && dladdr(function, &exported) && exported.dli_saddr == function;
  for (size_t i = first; is_named && i < end; i++)
    if (!strcmp(entries[i].symbol, exported.dli_sname))
      return bind_hook(i, ROUTE_PROC_ADDRESS, function);
  return unknown_call_stub(name, function);
}

static bool is_nvidia_internal(void *caller) {
  LoadedModule module;
  return host_module_of((uintptr_t)caller, &module) &&
         (module_is(module.path, "libcuda.") || module_is(module.path, "libnvidia-"));
}

// For a name that the build's headers lack. Other libraries' names also begin like the driver's.
static bool answer_unknown(Dlsym *next, void *handle, const char *name, void *caller,
                           void **result) {
  if (!is_driver_name(name) || !driver_library() || !libc_dlsym(driver_library(), name) ||
      call_is_harmless(name) || is_nvidia_internal(caller))
    return false;
  if (handle == RTLD_NEXT) { // only the caller's own dlsym can tell which definition is next
    unseen_activity_note();
    return false;
  }
  void *found = handle == RTLD_DEFAULT ? libc_dlsym(handle, name) : next(handle, name);
  if (!found && handle == RTLD_DEFAULT) found = in_scope_of(caller, name);
  if (!found) return false;
  *result = unknown_call_stub(name, found);
  dlerror();
  return true;
}

static bool answer(Dlsym *next, void *handle, const char *name, void *caller, void **result) {
  size_t index = first_entry_from(name);
  bool is_entry = index < entry_count && !strcmp(entries[index].symbol, name);
  if (!is_entry && !cupti_is_subscribe(name))
    return answer_unknown(next, handle, name, caller, result);
  bool by_scope = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
  void *found = by_scope ? libc_dlsym(RTLD_DEFAULT, name) : next(handle, name);
  if (is_ours(found) && !visible_to(caller, name)) { // our export must not pass for a driver
    *result = libc_dlsym(RTLD_NEXT, name);           // NULL, and sets dlerror
    return true;
  }
  if (by_scope || !found || is_ours(found) || is_nvidia_internal(caller)) return false;
  *result = is_entry ? bind_hook(index, ROUTE_DLSYM, found) : cupti_subscribe_hook(name, found);
  dlerror();
  return true;
}

static bool file_defines(void *address, const char *name) {
  DynamicSection file;
  return dynamic_section_at((uintptr_t)address, &file) && dynamic_section_function(&file, name);
}

// Our own look-up has the global scope, which is the start of the caller's unless the caller
// defines the name itself. Whatever else may depend on the caller is left to its own dlsym.
static bool answer_nvrtc(Dlsym *next, void *handle, const char *name, void *caller, void **result) {
  if (strcmp(name, NVRTC_GET_CUBIN) != 0 || handle == RTLD_NEXT) return false;
  if (handle == RTLD_DEFAULT && file_defines(caller, name)) return false;
  void *found = next(handle, name);
  if (!found) return false;
  *result = nvrtc_hook_for(found);
  return true;
}

// Python has just opened it, with the libraries that it needs.
static void hook_python_extension(void) {
  nvrtc_hook_linked_files();
  if (session_has_started()) pytorch_hook_linked_files();
}

// Python looks a function up before it runs any in a file. Some builds have ctypes built in.
static bool is_lookup_by_python(const char *name, void *caller) {
  LoadedModule module;
  if (starts_with(name, "PyInit_")) return true;
  if (file_defines(caller, "Py_Initialize")) return true;
  return host_module_of((uintptr_t)caller, &module) && library_is_binding(module.path);
}

// Calls nothing, since a sanitizer that intercepts strncmp may not be ready.
RUNS_EARLY static bool name_starts_with(const char *name, const char *prefix) {
  for (; *prefix; prefix++, name++)
    if (*name != *prefix) return false;
  return true;
}

// Called by dlsym.S. Returns the dlsym to jump to, or NULL when `result` holds the answer.
RUNS_EARLY Dlsym *lookup_intercept(void *handle, const char *name, void *caller, void **result) {
  static void *next_dlsym;
  Dlsym *next = (Dlsym *)libc_next("dlsym", &next_dlsym);
  if (!name) return next;
  if (name_starts_with(name, "PyInit_")) hook_python_extension();
  bool is_new_caller = name_starts_with(name, "cu") && runtime_callers_note_lookup(name, caller);
  if (cupti_is_waiting && (is_new_caller || is_lookup_by_python(name, caller)))
    cupti_start_if_needed();
  bool is_nvrtc = name_starts_with(name, "nvrtc");
  if (!is_nvrtc && !name_starts_with(name, "cu")) return next;
  int saved = errno;
  bool answered = is_nvrtc ? answer_nvrtc(next, handle, name, caller, result)
                           : answer(next, handle, name, caller, result);
  errno = saved;
  return answered ? NULL : next;
}
