#include "hook/runtime_callers.h"

#include "base/dynamic_section.h"
#include "base/host_memory.h"
#include "names/libraries.h"
#include "names/pattern.h"

#include <stdatomic.h>

static atomic_bool is_called_by_user;
static _Atomic uint64_t loads_searched; // the loader's count of the files that it has ever loaded

static bool is_users_file(const char *path) {
  return library_kind(path) == LIBRARY_OTHER && !library_is_framework(path);
}

bool runtime_callers_note_lookup(const char *name, void *caller) {
  static const char *const runtime_names[] = {"cuda^*", "cuGetProcAddress*", NULL};
  LoadedModule module;
  if (is_called_by_user || !matches_any(name, runtime_names)) return false;
  if (host_module_of((uintptr_t)caller, &module) && !is_users_file(module.path)) return false;
  is_called_by_user = true;
  return true;
}

// By its imports, since a file may count on a runtime that another has loaded.
static bool is_of_runtime(const DynamicSection *importer, const char *name, void *const *slot) {
  (void)importer, (void)slot;
  return matches(name, "cuda^*");
}

static int search_file(struct dl_phdr_info *file, size_t size, void *data) {
  (void)size;
  uint64_t *loads = data;
  DynamicSection section;
  *loads = file->dlpi_adds;
  if (*loads == loads_searched) return 1;
  if (is_users_file(file->dlpi_name) && dynamic_section_read(file, &section) &&
      dynamic_section_find_import(&section, is_of_runtime))
    is_called_by_user = true;
  return is_called_by_user;
}

bool runtime_is_called_by_user(void) {
  uint64_t loads = 0;
  dl_iterate_phdr(search_file, &loads);
  loads_searched = loads;
  return is_called_by_user;
}
