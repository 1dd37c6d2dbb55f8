// Like XLA, a library with its own stubs of the driver's functions, which load it when called.
#include "support.h"

#define REAL(function, symbol)                                                                     \
  ((__typeof__(function) *)dlsym(open_library("libcuda.so.1", RTLD_LOCAL), symbol))

CUresult cuInit(unsigned flags) { return REAL(cuInit, "cuInit")(flags); }

void start_through_stub(void) { OK(cuInit(0)); }
