// Not linked to the driver: it looks everything up.
#include "support.h"

typedef void *Finder(const char *name, const char *symbol);
#define FOUND(function, symbol) ((__typeof__(function) *)find(#function, symbol))

static void *driver(void) { return open_library("libcuda.so.1", RTLD_LOCAL); }

static void *by_symbol(const char *name, const char *symbol) { return dlsym(driver(), symbol); }

static void *ask(const char *name, int version, int flags) {
  __typeof__(cuGetProcAddress) *get = dlsym(driver(), "cuGetProcAddress_v2");
  void *function = NULL;
  OK(get("cuGetProcAddress", (void **)&get, 12000, 0, NULL)); // as the runtime does
  OK(get(name, &function, version, flags, NULL));
  return function;
}

static void *by_name(const char *name, const char *symbol) {
  return ask(name, 12000,
             strstr(symbol, "_pt") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0);
}

static void *by_name_before_12(const char *name, const char *symbol) {
  CUresult (*get)(const char *, void **, int, cuuint64_t) = ask("cuGetProcAddress", 11030, 0);
  void *function = NULL;
  OK(get(name, &function, 11030, 0));
  return function;
}

static void *in_global_scope(const char *name, const char *symbol) {
  open_library("libcuda.so.1", RTLD_GLOBAL);
  return dlsym(RTLD_DEFAULT, symbol);
}

static void overrun(Finder *find, const char *memset_symbol) {
  CUcontext context;
  CUdeviceptr buffer;
  OK(FOUND(cuInit, "cuInit")(0));
  OK(FOUND(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain")(&context, 0));
  OK(FOUND(cuCtxSetCurrent, "cuCtxSetCurrent")(context));
  OK(FOUND(cuMemAlloc, "cuMemAlloc_v2")(&buffer, BYTES));
  printf("%d\n", FOUND(cuMemsetD8, memset_symbol)(buffer, 0, 1 << 30));
}

void route_dlsym(void) { overrun(by_symbol, "cuMemsetD8_v2"); }
void route_dlsym_per_thread(void) { overrun(by_symbol, "cuMemsetD8_v2_ptds"); }
void route_global_scope(void) { overrun(in_global_scope, "cuMemsetD8_v2"); }
void route_name(void) { overrun(by_name, "cuMemsetD8_v2"); }
void route_name_per_thread(void) { overrun(by_name, "cuMemsetD8_v2_ptds"); }
void route_name_before_12(void) { overrun(by_name_before_12, "cuMemsetD8_v2"); }

void names_that_do_not_exist(void) {
  const char *names[] = {"", "cu", "cuMem", "cuMemAlloc_v2", "cuNothing"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) EXPECT(!ask(names[i], 12000, 0));
}

void unknown_variant(void) {
  int (*newer)(const char *) = ask("cuMemAlloc", 99000, 0);
  EXPECT((void *)newer == dlsym(driver(), "cuMemAlloc_v9"));
  printf("%d\n", newer("four"));
}

static void show_lookup(void *handle, const char *name) {
  errno = EDOM;
  void *found = dlsym(handle, name);
  int error = errno;
  const char *message = dlerror(); // it begins with the path of whoever asked
  printf("%s %d %d %s\n", name, !!found, error, message ? strstr(message, "undefined") : "-");
}

static void show_lookups(void *handle) {
  const char *names[] = {"cuInit", "cuMemAlloc_v2", "cuNothing", "cuserid", "cuptiSubscribe", "c"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) show_lookup(handle, names[i]);
}

void lookups_without_driver(void) {
  show_lookups(RTLD_DEFAULT);
  show_lookups(RTLD_NEXT);
  show_lookups(open_library(NULL, 0));
  show_lookups(open_library("libm.so.6", 0));
}

void lookups_with_local_driver(void) {
  show_lookups(driver());
  lookups_without_driver();
}

void lookups_with_global_driver(void) {
  open_library("libcuda.so.1", RTLD_GLOBAL);
  lookups_without_driver();
}

void does_without_driver(void) { puts(dlopen("libcuda.so.1", RTLD_NOW) ? "GPU" : "CPU"); }

void call_plugin(void) {
  void (*function)(void) = dlsym(open_library(arguments[0], RTLD_LOCAL), arguments[1]);
  function();
}
