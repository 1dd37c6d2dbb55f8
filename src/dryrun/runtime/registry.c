// The signatures are those of the toolkit's crt/host_runtime.h.
#include "dryrun/runtime/registry.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

typedef enum SymbolKind { SYMBOL_KERNEL, SYMBOL_VARIABLE, SYMBOL_MANAGED } SymbolKind;

typedef struct Symbol {
  const void *address;
  SymbolKind kind;
  const char *name;
  size_t size;
  void **managed_pointer; // through which the program's host code reaches the variable
  CUkernel kernel;
  struct Binary *binary;
  struct Symbol *next;
} Symbol;

typedef struct Binary {
  void *wrapper; // first, since the program holds a binary as a pointer to this
  CUlibrary library;
  pid_t loader;
  Symbol *symbols;
  LIST_ENTRY(Binary) siblings;
} Binary;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Binary) binaries;
static void *symbols_by_address;

static int compare_symbols(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const Symbol *)left)->address;
  uintptr_t b = (uintptr_t)((const Symbol *)right)->address;
  return (a > b) - (a < b);
}

static Symbol *find(const void *address) {
  Symbol **found = tfind(&(Symbol){.address = address}, &symbols_by_address, compare_symbols);
  return found ? *found : NULL;
}

// A template's kernel is registered by every file that uses it, and the first one stands.
static void enter(Symbol *symbol) {
  must_have(tsearch(symbol, &symbols_by_address, compare_symbols));
}

static void add(void **handle, Symbol described) {
  Symbol *symbol = zeroed(sizeof *symbol);
  pthread_mutex_lock(&lock);
  *symbol = described;
  symbol->binary = (Binary *)handle;
  symbol->next = symbol->binary->symbols;
  symbol->binary->symbols = symbol;
  if (symbol->address) enter(symbol);
  pthread_mutex_unlock(&lock);
}

static Status load(Binary *binary) {
  if (binary->library) return cudaSuccess;
  CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
  TRY(driver->cuLibraryLoadData(&binary->library, binary->wrapper, NULL, NULL, 0, &option,
                                &(void *){(void *)1}, 1));
  binary->loader = getpid();
  for (Symbol *symbol = binary->symbols; symbol; symbol = symbol->next) {
    if (symbol->kind != SYMBOL_MANAGED) continue;
    TRY(driver->cuLibraryGetManaged((CUdeviceptr *)symbol->managed_pointer, NULL, binary->library,
                                    symbol->name));
    symbol->address = *symbol->managed_pointer;
    enter(symbol);
  }
  return cudaSuccess;
}

void registry_load_all(void) {
  Binary *binary;
  pthread_mutex_lock(&lock);
  LIST_FOREACH(binary, &binaries, siblings) load(binary);
  pthread_mutex_unlock(&lock);
}

static Status kernel_of(Symbol *symbol, CUkernel *kernel) {
  if (symbol->kind != SYMBOL_KERNEL) return cudaErrorInvalidDeviceFunction;
  TRY(load(symbol->binary));
  if (!symbol->kernel)
    TRY(driver->cuLibraryGetKernel(&symbol->kernel, symbol->binary->library, symbol->name));
  *kernel = symbol->kernel;
  return cudaSuccess;
}

Status registry_kernel(const void *function, CUkernel *kernel) {
  if (!function) return cudaErrorInvalidDeviceFunction;
  *kernel = (CUkernel)function;
  pthread_mutex_lock(&lock);
  Symbol *symbol = find(function);
  Status result = symbol ? kernel_of(symbol, kernel) : cudaSuccess;
  pthread_mutex_unlock(&lock);
  return result;
}

static Status variable_of(Symbol *symbol, CUdeviceptr *address, size_t *size) {
  if (!symbol || symbol->kind == SYMBOL_KERNEL) return cudaErrorInvalidSymbol;
  TRY(load(symbol->binary));
  *size = symbol->size;
  if (symbol->kind == SYMBOL_MANAGED) return ANSWER(address, (uintptr_t)symbol->address);
  return driver->cuLibraryGetGlobal(address, NULL, symbol->binary->library, symbol->name);
}

Status registry_variable(const void *symbol, CUdeviceptr *address, size_t *size) {
  pthread_mutex_lock(&lock);
  Status result = variable_of(find(symbol), address, size);
  pthread_mutex_unlock(&lock);
  return result;
}

const void *registry_function_of(CUkernel kernel) {
  const void *function = kernel;
  Binary *binary;
  pthread_mutex_lock(&lock);
  LIST_FOREACH(binary, &binaries, siblings) {
    for (Symbol *symbol = binary->symbols; symbol; symbol = symbol->next)
      if (symbol->kernel == kernel) function = symbol->address;
  }
  pthread_mutex_unlock(&lock);
  return function;
}

EXPORTED void **__cudaRegisterFatBinary(void *wrapper) {
  Binary *binary = zeroed(sizeof *binary);
  binary->wrapper = wrapper;
  return &binary->wrapper;
}

EXPORTED void __cudaRegisterFatBinaryEnd(void **handle) {
  pthread_mutex_lock(&lock);
  LIST_INSERT_HEAD(&binaries, (Binary *)handle, siblings);
  pthread_mutex_unlock(&lock);
}

EXPORTED void __cudaUnregisterFatBinary(void **handle) {
  Binary *binary = (Binary *)handle;
  pthread_mutex_lock(&lock);
  LIST_REMOVE(binary, siblings);
  for (Symbol *symbol = binary->symbols, *next; symbol; symbol = next) {
    next = symbol->next;
    if (find(symbol->address) == symbol) tdelete(symbol, &symbols_by_address, compare_symbols);
    free(symbol);
  }
  pthread_mutex_unlock(&lock);
  if (binary->loader == getpid() && !runtime_start()) driver->cuLibraryUnload(binary->library);
  free(binary);
}

// Called before host code first touches a managed variable.
EXPORTED char __cudaInitModule(void **handle) {
  if (runtime_start()) return false;
  pthread_mutex_lock(&lock);
  Status result = load((Binary *)handle);
  pthread_mutex_unlock(&lock);
  return result == cudaSuccess;
}

// These three are passed further arguments, which the simulator has no use for.
EXPORTED void __cudaRegisterFunction(void **handle, const char *function, char *device_function,
                                     const char *name) {
  (void)device_function;
  add(handle, (Symbol){.address = function, .kind = SYMBOL_KERNEL, .name = name});
}

EXPORTED void __cudaRegisterVar(void **handle, char *variable, char *device_address,
                                const char *name, int is_extern, size_t size) {
  (void)device_address, (void)is_extern;
  add(handle, (Symbol){.address = variable, .kind = SYMBOL_VARIABLE, .name = name, .size = size});
}

EXPORTED void __cudaRegisterManagedVar(void **handle, void **pointer, char *device_address,
                                       const char *name, int is_extern, size_t size) {
  (void)device_address, (void)is_extern;
  add(handle,
      (Symbol){.kind = SYMBOL_MANAGED, .name = name, .size = size, .managed_pointer = pointer});
}
