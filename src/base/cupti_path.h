// Finds and opens libcupti, which is seldom on the loader's path.
#pragma once

// `setting` is the user's: a path, "off" or NULL. A libcupti that is already loaded comes first,
// since two in one process conflict. Returns a dlopen handle, or NULL and a constant `why_not`:
// "off", "not found" or "cannot be loaded". Changes errno and clears dlerror.
void *cupti_open(const char *setting, const char **why_not);
