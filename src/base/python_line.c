// The walk ends at the first frame of the user's, which is seldom more than a few deep.
#include "base/python_line.h"

#include "base/cpython.h"
#include "base/inlining.h"

#include <stdatomic.h>

enum { INDEX_BITS = 11, STACK_BITS = 21 };

// An identity's high bits are its index. The entry has the next ones as a tag. Below them is a
// stack for a frame of the user's, or 0.
static _Atomic uint64_t known[1 << INDEX_BITS];

static _Atomic uint64_t *entry_for(uint64_t identity) {
  return &known[identity >> (64 - INDEX_BITS)];
}

static uint64_t tag_of(uint64_t identity) {
  return identity >> (STACK_BITS - INDEX_BITS) << STACK_BITS;
}

static bool ends_walk(uint64_t identity, void *stack) {
  uint64_t rest = *entry_for(identity) ^ tag_of(identity);
  if (!rest) return false;
  *(StackId *)stack = rest >> STACK_BITS ? 0 : (StackId)rest;
  return true;
}

static OUT_OF_LINE StackId capture_and_remember(void) {
  _Static_assert(STACK_IDS <= 1 << STACK_BITS, "an entry has room for any stack");
  StackId stack = stack_with_python(0);
  const PythonStack *python = stack_python(stack);
  for (size_t i = 0; python && i < python->count; i++) {
    const PythonFrame *frame = python->frames[i];
    bool is_users = frame->owner == PYTHON_USER;
    *entry_for(frame->identity) = tag_of(frame->identity) | (is_users ? stack : 0);
    if (is_users) break;
  }
  return stack;
}

// Only the whole stack tells whether a tensor is made inside torch.compile's graphs.
// Autograd's thread has the line of the thread that waits for it.
StackId python_line_capture(void) {
  if (python_has_managed_graph_pool() || python_thread_is_autograd()) return stack_with_python(0);
  StackId stack = 0;
  cpython_each_position(ends_walk, &stack);
  return LIKELY(stack) ? stack : capture_and_remember();
}
