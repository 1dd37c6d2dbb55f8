// The kernels that the program has looked up or launched.
#pragma once

#include "track/code/modules.h"

#include <string.h>

enum { SHORT_ARGUMENT_BYTES = 256 };

// Worked out at a kernel's first launch, since asking the driver about a kernel loads it.
typedef struct KernelFacts {
  bool has_layout;
  bool layout_is_guessed; // good for a list of arguments, but not for a packed buffer of them
  Parameter *parameters;
  size_t parameter_count, argument_bytes;
  PtxKernel *ptx;
  bool module_has_ptx; // though perhaps too much to rehearse
  unsigned sm;         // that the PTX is good for
  const char *why_no_ptx;
} KernelFacts;

typedef struct Kernel {
  KernelFacts *_Atomic facts;
  void *handle;
  bool communicates;      // with other devices, to judge by its name
  bool is_function;       // a CUfunction; otherwise a CUkernel
  Module *module;         // may be NULL
  const Context *context; // in which alone the handle is valid, or NULL
  uint64_t number;        // never reused, unlike the record's address
  struct Kernel *_Atomic next_in_module;
  struct Kernel *next_gone;
  atomic_bool is_deep, traced, precedes_overlap, rehearsed, is_gone;
  atomic_uint launches; // stops counting at a few, so that threads do not share a hot line
  _Atomic uint64_t rehearsed_steps;
  _Atomic uint64_t rehearsed_at; // generation
  _Atomic uint64_t loaded_words; // a bit for each argument word whose buffer a rehearsal has read
  _Atomic uint64_t plain_parameters; // a bit for each that is known not to be a pointer
  _Atomic StackId capture_stack;     // the latest
  atomic_bool has_several_captures;  // from different places
  char name[];                       // mangled
} Kernel;

void kernel_found(void *handle, bool is_function, Module *module, const char *name);
// A kernel's function in one context goes by a handle of its own.
void kernel_alias(void *known, void *handle);
// For a kernel that is known only by its host function.
Kernel *kernel_by_stub(void *stub, const char *name);
// With its facts. NULL when the handle is not a kernel, or past the limit.
Kernel *kernel_for_launch(void *handle, const Context *context);
// NULL when the kernel cannot be rehearsed in this context.
const PtxKernel *kernel_ptx(const Kernel *kernel, const Context *context);
// It has no PTX, and has been launched often. `kernel` may be NULL.
bool kernel_is_opaque_routine(const Kernel *kernel, const Context *context);
// For a routine launch. A framework's long ones would push the program's own data out of the cache.
bool kernel_arguments_are_worth_logging(const Kernel *kernel);
// Grows whenever a handle stops leading to its kernel.
uint64_t kernels_change_count(void);
// The kernel's function in the current context, or NULL.
CUfunction kernel_function(const Kernel *kernel);
void kernel_count_launch(Kernel *kernel);
void kernel_note_capture(Kernel *kernel, StackId where);
void kernel_count_rehearsal(Kernel *kernel);
void kernels_coverage(uint64_t *rehearsed, uint64_t *without_ptx);

// The steps of retire.c. The first takes out the kernels of a module, or of none, and returns them
// through `next_gone`. With a `context`, it takes only those that are bound to it.
Kernel *kernels_take(Module *module, const Context *context);
size_t kernel_ptx_bytes(const Kernel *kernel);
void kernels_forget_gone(void);
void kernel_free(void *kernel);

// The usual sizes need no call.
static inline void argument_copy(void *to, const void *from, size_t size) {
  if (size == 8)
    memcpy(to, from, 8);
  else if (size == 4)
    memcpy(to, from, 4);
  else
    memcpy(to, from, size);
}
