// One intercepted driver call. Every call has the same phases: check, call, record.
#pragma once

#include "dispatch/dispatch.h"
#include "hook/entries.h"

typedef struct Call Call;

// What cuwhy does about a group of entry points. Any function may be NULL.
typedef struct Role {
  CallFamily family;
  void (*before)(Call *call);
  void (*succeeded)(Call *call);
  // Undoes `before`, after the listeners and ahead of the report. True to make the call again.
  bool (*failed)(Call *call);
  void (*describe)(const Call *call, Failure *failure);
  void (*reported)(Call *call, unsigned finding);
} Role;

struct Call {
  const Call *self; // until its frame is left and overwritten
  const Entry *entry;
  const Role *role;
  Route route;
  void **arguments; // where each one lies; a role may change them
  Thread *thread;
  CallSite site;
  CUstream stream; // never NULL when the call has one
  CUresult status;
  bool refused;   // `status` is set, and the driver is not called, or not again
  uint64_t cause; // the key of a finding made before the call
  int saved_errno;
  bool has_operation, is_dispatched;
  Operation operation;
  union { // the role's own; not zeroed
    Copy copy;
    Module *module;
    Context *context;
    bool was_live;
    bool is_routine;
  };
};

#define ARGUMENT(call, index, type) (*(type *)(call)->arguments[index])

// False when the call is to be passed on untouched.
bool call_begin(Call *call, size_t index, const Role *role, Route route, void **arguments);
typedef enum CallOutcome { CALL_DONE, CALL_AGAIN } CallOutcome;
CallOutcome call_end(Call *call);

// Sets the call's stream, for one that is not among its arguments.
void call_use_stream(Call *call, CUstream stream);
// Starts the call's operation, with its site and its stream. The role fills in the rest.
Operation *call_operation(Call *call, OperationKind kind);
// Dispatches that operation for PHASE_BEFORE. If the call fails, the listeners hear of that too.
void call_dispatch_before(Call *call);
// Whether the call went into a capture, which is read from its graph later and does nothing now.
bool call_is_captured(const Call *call);
// The context of the call's stream, or the current one. NULL for a stream that was destroyed.
Context *call_context(const Call *call);
// For a crash inside the driver. False when this thread is in no call, or nothing explains it.
bool call_explain_crash(uint64_t address, StackId stack);

// A signal handler or an exception may have jumped out of the driver, past call_end. Nothing below
// `stack_pointer` belongs to a caller.
void call_forget_if_abandoned(uintptr_t stack_pointer);
// Whether this thread is running the program's call, rather than one of ours.
bool call_is_in_driver(void);

// While it is set, this thread's driver calls are the driver's own or ours, and pass untouched.
extern THREAD_LOCAL bool inside_cuwhy;
