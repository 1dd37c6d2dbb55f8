// What a program's file says about how it uses CUDA.
#pragma once

#include "base/text.h"
#include "cli/elf_file.h"

// The strings lie in the mapped file; NULL means that it needs no such library.
typedef struct Binary {
  Image file;
  const char *shared_runtime; // "libcudart.so.13"
  const char *driver;         // "libcuda.so.1"
  const char *gpu_library;    // "libcublas.so.13" or the like
  bool static_runtime;
  bool dynamic;    // has a loader, which is what honours LD_PRELOAD
  bool privileged; // set-user-id or set-group-id to someone else, so LD_PRELOAD is ignored
  bool rpath_wins; // over LD_LIBRARY_PATH
} Binary;

// Adds the file that a shell would run for this command.
void find_on_path(const char *command, Text *path);
// Looks along PATH. False for a script, or anything else that is not 64-bit ELF.
bool binary_open(const char *command, Binary *binary);
void binary_close(Binary *binary);
// Why LD_PRELOAD has no effect on it, or NULL.
const char *binary_ignores_preload(const Binary *binary);
