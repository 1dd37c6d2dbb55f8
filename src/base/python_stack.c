#include "base/python_stack.h"

#include "base/cpython.h"
#include "base/growing_map.h"
#include "base/inlining.h"
#include "base/numbers.h"
#include "base/shared_lock.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { MOST_PYTHON_FRAMES = 200, MOST_BYTES = 16 << 20, BYTES_OF_AN_ENTRY = 64 };

static GrowingMap frames, stacks; // by hash
static atomic_size_t bytes_used;
static atomic_bool has_managed_graph_pool;

// The thread that is inside backward(), and its stack. With two, it is not known whose work runs.
static const PythonStack *_Atomic backward_caller;
static unsigned backward_caller_count;
static pthread_mutex_t backward_lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool is_in_backward;

bool python_has_managed_graph_pool(void) { return has_managed_graph_pool; }

bool python_stacks_are_full(void) { return bytes_used > MOST_BYTES; }

static bool matches_one(const char *path, const char *const *patterns) {
  for (; *patterns; patterns++)
    if (!fnmatch(*patterns, path, 0)) return true;
  return false;
}

static PythonOwner owner_of(const char *path) {
  static const char *const frameworks[] = {
      "*-packages/torch/*", "*-packages/triton/*", "*-packages/cupy/*", "*-packages/jax/*",
      "*-packages/numba/*", "*-packages/cuwhy/*",  "<frozen *",         NULL};
  static const char *const packages[] = {"*-packages/*", "*/torchinductor_*", "<eval_with_key>*",
                                         NULL};
  if (matches_one(path, frameworks)) return PYTHON_FRAMEWORK;
  if (matches_one(path, packages)) return PYTHON_PACKAGE;
  return fnmatch("*/lib*/python3*", path, 0) ? PYTHON_USER : PYTHON_FRAMEWORK;
}

static const PythonFrame *intern_frame(const CodePosition *position) {
  PythonFrame *frame = (PythonFrame *)(uintptr_t)growing_map_get(&frames, position->identity);
  Place place;
  if (frame || !cpython_place(position, &place)) return frame;
  frame = malloc(sizeof *frame);
  if (!frame) {
    place_free(&place);
    return NULL;
  }
  *frame = (PythonFrame){place, position->identity, owner_of(place.file),
                         !fnmatch("*torch/_inductor/cudagraph_trees.py", place.file, 0)};
  if (frame->manages_graph_pool) has_managed_graph_pool = true;
  bytes_used += sizeof *frame + strlen(place.file) + strlen(place.function) + BYTES_OF_AN_ENTRY;
  growing_map_put(&frames, position->identity, (uintptr_t)frame);
  return frame; // NOLINT(clang-analyzer-unix.Malloc): the map holds it
}

static void add_frame(PythonStack *stack, const PythonFrame *frame) {
  if (!frame) return;
  stack->frames[stack->count++] = frame;
  stack->manages_graph_pool |= frame->manages_graph_pool;
}

static PythonStack *new_stack(const CodePosition *positions, size_t count,
                              const PythonStack *caller) {
  size_t inherited = caller ? caller->count : 0;
  size_t bytes = sizeof(PythonStack) + (count + inherited) * sizeof(PythonFrame *);
  PythonStack *stack = python_stacks_are_full() ? NULL : calloc(1, bytes);
  if (!stack) return NULL;
  bytes_used += bytes + BYTES_OF_AN_ENTRY;
  for (size_t i = 0; i < count; i++) add_frame(stack, intern_frame(&positions[i]));
  for (size_t i = 0; i < inherited; i++) add_frame(stack, caller->frames[i]);
  return stack;
}

// PyTorch names the thread before it gives it any work.
bool python_thread_is_autograd(void) {
  static THREAD_LOCAL enum { NOT_ASKED, IS_NOT, IS } answer;
  if (UNLIKELY(answer == NOT_ASKED)) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    answer = strncmp(name, "pt_autograd_", strlen("pt_autograd_")) ? IS_NOT : IS;
  }
  return answer == IS;
}

static SELDOM PythonStack *add_stack(uint64_t key, const PythonStack *caller, bool is_backward) {
  CodePosition positions[MOST_PYTHON_FRAMES];
  size_t count = cpython_positions(positions, COUNT_OF(positions));
  PythonStack *stack = new_stack(positions, count, caller);
  if (!stack) return NULL;
  stack->is_backward = is_backward;
  growing_map_put(&stacks, key, (uintptr_t)stack);
  return stack; // NOLINT(clang-analyzer-unix.Malloc): the map holds it
}

static OUT_OF_LINE PythonStack *intern_stack(uint64_t key, const PythonStack *caller,
                                             bool is_backward) {
  PythonStack *stack = (PythonStack *)(uintptr_t)growing_map_get(&stacks, key);
  return stack ? stack : add_stack(key, caller, is_backward);
}

static uint64_t key_of(const PythonStack *caller, bool is_backward) {
  uint64_t positions = cpython_positions_hash(MOST_PYTHON_FRAMES);
  return positions || is_backward ? hash_mix((uintptr_t)caller + is_backward + 2, positions) : 0;
}

uint64_t python_stack_key(void) {
  if (!cpython_is_readable()) return 0;
  bool is_backward = python_thread_is_autograd();
  return key_of(is_backward ? backward_caller : NULL, is_backward);
}

// A backward pass makes and frees all its tensors with one stack.
PythonStack *python_stack_capture(void) {
  static THREAD_LOCAL uint64_t last_key;
  static THREAD_LOCAL PythonStack *last_stack;
  if (!cpython_is_readable()) return NULL;
  bool is_backward = python_thread_is_autograd();
  const PythonStack *caller = is_backward ? backward_caller : NULL;
  uint64_t key = key_of(caller, is_backward);
  if (!key) return NULL;
  if (LIKELY(key == last_key)) return last_stack;
  last_stack = intern_stack(key, caller, is_backward);
  last_key = key;
  return last_stack;
}

// A checkpoint starts a backward pass of its own on autograd's thread.
void python_stack_enter_backward(void) {
  if (python_thread_is_autograd()) return;
  const PythonStack *stack = python_stack_capture();
  pthread_mutex_lock(&backward_lock);
  backward_caller_count += !is_in_backward;
  backward_caller = backward_caller_count == 1 ? stack : NULL;
  is_in_backward = true;
  pthread_mutex_unlock(&backward_lock);
}

void python_stack_leave_backward(void) {
  if (!is_in_backward) return;
  pthread_mutex_lock(&backward_lock);
  backward_caller_count--;
  backward_caller = NULL;
  is_in_backward = false;
  pthread_mutex_unlock(&backward_lock);
}

const PythonFrame *python_stack_location(const PythonStack *stack) {
  const PythonFrame *best = NULL;
  for (size_t i = 0; stack && i < stack->count; i++)
    if (!best || stack->frames[i]->owner < best->owner) best = stack->frames[i];
  return best;
}
