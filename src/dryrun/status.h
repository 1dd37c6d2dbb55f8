// Result codes. The driver and the runtime give the same number to the same failure.
#pragma once

typedef unsigned Status;

// A simulated call is named sim_NAME. Its return type tells the generator what the exported
// function must make sure of before calling it.
typedef Status AnyTime;
typedef Status AfterInit;
typedef Status InContext; // a current context that has not crashed
typedef enum Need { NEED_AnyTime, NEED_AfterInit, NEED_InContext } Need;

enum { STATUS_OK, STATUS_INVALID_VALUE };

#define TRY(call)                                                                                  \
  do {                                                                                             \
    Status failure = (call);                                                                       \
    if (failure) return failure;                                                                   \
  } while (0)

#define REQUIRE(condition) TRY((condition) ? STATUS_OK : STATUS_INVALID_VALUE)

// Answers through an out-pointer that must not be null.
#define ANSWER(out, value) ((out) ? (*(out) = (value), (Status)STATUS_OK) : STATUS_INVALID_VALUE)

// NULL for a code that CUDA does not define. The names are generated from each library's header.
const char *status_name(Status status);
const char *status_text(Status status);
