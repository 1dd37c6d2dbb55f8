// Loaded code. A library and its kernels belong to no context; a module and its functions are
// their instances in one.
#pragma once

#include "dryrun/driver/code.h"
#include "dryrun/driver/memory.h"

struct CUlib_st {
  Object object;
  Code code;
  ObjectList kernels, managed_variables;
  LIST_HEAD(, CUmod_st) modules;
  bool is_private; // made by cuModuleLoad, and gone with its one module
};

struct CUmod_st {
  Object object;
  CUlibrary library;
  CUcontext context;
  ObjectList functions, variables;
  LIST_ENTRY(CUmod_st) in_library;
};

struct CUkern_st {
  Object object;
  CUlibrary library;
  char *name;
  CubinKernel facts;
  int attributes[MOST_DEVICES][CU_FUNC_ATTRIBUTE_MAX];
  CUfunction last_function;
};

struct CUfunc_st {
  Object object;
  CUkernel kernel;
  CUmodule module;
};

extern const ObjectType library_type, module_type, kernel_type, function_type;

// The library's module in the current context.
Status library_module(CUlibrary library, CUmodule *module);
Status library_kernel(CUlibrary library, const char *name, CUkernel *kernel);
// Launches take a function or a kernel.
Status function_resolve(CUfunction *function);
const int *function_attributes(CUfunction function);
// How many such blocks one multiprocessor holds at a time.
int function_resident_blocks(CUfunction function, int threads, size_t dynamic_shared);
// The most threads that the kernel's registers allow in a block.
int kernel_register_limit(CUkernel kernel);
