// The shared libraries that are never the user's own code, known by their file names.
#pragma once

typedef enum LibraryKind {
  LIBRARY_OTHER,  // the user's, for all we know
  LIBRARY_SYSTEM, // libc, the C++ runtime, sanitizers
  LIBRARY_CUDA,   // the driver, the runtime, CUPTI
  LIBRARY_VENDOR, // NVIDIA's other libraries, MPI, UCX
} LibraryKind;

LibraryKind library_kind(const char *path);
