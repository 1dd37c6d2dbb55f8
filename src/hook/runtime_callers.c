#include "hook/runtime_callers.h"

#include "base/dynamic_section.h"
#include "base/host_memory.h"
#include "hook/session.h"
#include "names/libraries.h"
#include "names/pattern.h"

#include <stdatomic.h>

typedef struct FileSearch {
  uint64_t loads;
  bool has_caller;
} FileSearch;

static atomic_bool is_called_by_user, is_found_late;
static _Atomic uint64_t loads_searched; // the loader's count of the files that it has ever loaded

bool runtime_callers_note_lookup(const char *name, void *caller) {
  static const char *const runtime_names[] = {"cuda^*", "cuGetProcAddress*", NULL};
  LoadedModule module;
  if (is_called_by_user || session_is_forked || !matches_any(name, runtime_names)) return false;
  if (host_module_of((uintptr_t)caller, &module) && !library_may_be_users(module.path))
    return false;
  is_called_by_user = true;
  return true;
}

// By its imports, since a file may count on a runtime that another has loaded.
static bool is_of_runtime(const DynamicSection *importer, const char *name, void *const *slot) {
  (void)importer, (void)slot;
  return matches(name, "cuda^*");
}

// Files come in the order of their loading.
static int search_file(struct dl_phdr_info *file, size_t size, void *data) {
  (void)size;
  FileSearch *search = data;
  DynamicSection section;
  search->loads = file->dlpi_adds;
  if (search->loads == loads_searched) return 1;
  if (!library_may_be_users(file->dlpi_name) || !dynamic_section_read(file, &section)) return 0;
  if (dynamic_section_find_import(&section, is_of_runtime))
    search->has_caller = true;
  else if (search->has_caller)
    is_found_late = true;
  return 0;
}

bool runtime_is_called_by_user(void) {
  if (is_called_by_user) return true;
  FileSearch search = {0};
  dl_iterate_phdr(search_file, &search);
  if (search.has_caller) is_called_by_user = true;
  loads_searched = search.loads;
  return is_called_by_user;
}

bool runtime_caller_was_found_late(void) { return is_found_late; }
