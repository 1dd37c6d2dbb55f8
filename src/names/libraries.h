// The shared libraries that are never the user's own code, known by their file names.
#pragma once

#include <stdbool.h>

typedef enum LibraryKind {
  LIBRARY_OTHER,  // the user's, for all we know
  LIBRARY_SYSTEM, // libc, the C++ runtime, sanitizers
  LIBRARY_CUDA,   // the driver, the runtime, CUPTI
  LIBRARY_VENDOR, // NVIDIA's other libraries, MPI, UCX
} LibraryKind;

LibraryKind library_kind(const char *path);
// PyTorch, JAX and the like. They are LIBRARY_OTHER, since a stack may show no code above them.
bool library_is_framework(const char *path);
// Of no known kind, and of no framework. It may be a binding, or the Python interpreter.
bool library_may_be_users(const char *path);
// ctypes, cuda-python and the like, which make a call for whatever Python code asks.
bool library_is_binding(const char *path);
// Neither a framework nor a binding, nor the Python interpreter and its own modules.
bool library_is_built_by_user(const char *path);
bool library_is_python_extension(const char *path);
bool framework_is_loaded(void);
