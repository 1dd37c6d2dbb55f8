#include "track/process/contexts.h"

#include "base/inlining.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_DEVICES = 64, STREAM_RETIRED = 3 }; // 1 and 2 are the default streams' handles

typedef struct Alias {
  struct Alias *next;
  HandleMap *map;
  uint64_t handle, record;
} Alias;

static Context *_Atomic live[MOST_CONTEXTS];
static atomic_uint slots_used, live_count;
static unsigned last_number;
static _Atomic(CUcontext) primaries[MOST_DEVICES];
static THREAD_LOCAL CUcontext last_current; // as the driver last said
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

Context *contexts_next(size_t *cursor) {
  while (*cursor < slots_used) {
    Context *context = live[(*cursor)++];
    if (context) return context;
  }
  return NULL;
}

static bool has_handle(const Context *context, CUcontext handle) {
  return context->handle == handle && !context->is_being_destroyed;
}

Context *context_find(CUcontext handle) {
  size_t cursor = 0;
  Context *context = contexts_next(&cursor);
  while (context && !has_handle(context, handle)) context = contexts_next(&cursor);
  return context;
}

unsigned contexts_live_count(void) { return live_count; }

static Context *describe(CUcontext handle, CUdevice device, Context *owner) {
  Context *context = aligned_alloc(_Alignof(Context), sizeof *context);
  if (!context) return NULL;
  memset(context, 0, sizeof *context);
  context->handle = handle;
  context->owner = owner ? owner : context;
  context->device = device;
  context->sm = driver_device_sm(device);
  driver_learn_launch_limits(device);
  context->pageable_access =
      driver_device_attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
  context->concurrent_managed_access =
      driver_device_attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  return context;
}

static bool insert_locked(Context *context) {
  unsigned slot = 0;
  while (slot < MOST_CONTEXTS && live[slot]) slot++;
  if (slot == MOST_CONTEXTS) return false;
  context->number = ++last_number;
  live[slot] = context;
  live_count++;
  if (slot == slots_used) slots_used++;
  return true;
}

static Context *add(CUcontext handle, CUdevice device, Context *owner) {
  if (live_count == MOST_CONTEXTS) {
    coverage_reduce(REDUCED_CONTEXTS);
    return NULL;
  }
  Context *fresh = describe(handle, device, owner);
  pthread_mutex_lock(&adding);
  Context *context = context_find(handle); // another thread may have been quicker
  if (!context && fresh && insert_locked(fresh)) context = fresh;
  pthread_mutex_unlock(&adding);
  if (context != fresh) free(fresh);
  return context;
}

static SELDOM Context *add_current(CUcontext handle) {
  CUdevice device;
  return ASK(current_device, &device) == CUDA_SUCCESS ? add(handle, device, NULL) : NULL;
}

Context *context_current(void) {
  if (LIKELY(!driver_off_limits) && UNLIKELY(ASK(current_context, &last_current) != CUDA_SUCCESS))
    last_current = NULL;
  if (UNLIKELY(!last_current)) return NULL;
  Context *first = live[0]; // most programs have no other
  if (LIKELY(first && has_handle(first, last_current))) return first;
  Context *context = context_find(last_current);
  return context ? context : add_current(last_current);
}

OUT_OF_LINE Context *context_of_handle(CUcontext handle) {
  Context *context = context_find(handle);
  if (context || !handle || ASK(push_context, handle) != CUDA_SUCCESS) return context;
  context = add_current(handle);
  context_pop();
  return context;
}

// Making a stream records its context, so with one on record there is nothing to ask.
Context *context_of_stream(CUstream stream) {
  Context *current = context_current();
  bool is_default = (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD;
  if (LIKELY(is_default || (current && live_count == 1))) return current;
  CUcontext handle = NULL;
  return ASK(stream_context, stream, &handle) == CUDA_SUCCESS ? context_of_handle(handle) : current;
}

void context_set_primary(CUdevice device, CUcontext handle) {
  if ((unsigned)device < MOST_DEVICES) primaries[device] = handle;
}

Context *context_primary(CUdevice device) {
  return (unsigned)device < MOST_DEVICES ? context_find(primaries[device]) : NULL;
}

// A green context holds its device's primary one, so retaining that starts nothing.
void context_add_green(CUcontext handle, CUdevice device) {
  CUcontext primary = NULL;
  if (ASK(retain_primary, &primary, device) != CUDA_SUCCESS) return;
  context_set_primary(device, primary);
  Context *owner = add(primary, device, NULL);
  (void)ASK(release_primary, device);
  if (owner) add(handle, device, owner);
}

bool context_is_current(const Context *context) { return context->handle == last_current; }

bool context_push(const Context *context) {
  if (!context || context_is_current(context)) return false;
  if (ASK(push_context, context->handle) != CUDA_SUCCESS) return false;
  last_current = context->handle;
  return true;
}

void context_pop(void) {
  CUcontext popped;
  (void)ASK(pop_context, &popped);
  (void)ASK(current_context, &last_current);
}

void context_add_alias(Context *context, HandleMap *map, const void *handle, const void *record) {
  if (handle_map_pointer(map, handle) == record) return;
  if (!handle_map_put(map, (uintptr_t)handle, (uintptr_t)record)) {
    coverage_reduce(REDUCED_KERNELS);
    return;
  }
  Alias *alias = context && record ? malloc(sizeof *alias) : NULL;
  if (!alias) return;
  Context *owner = context->owner;
  pthread_mutex_lock(&adding);
  *alias = (Alias){owner->aliases, map, (uintptr_t)handle, (uintptr_t)record};
  owner->aliases = alias;
  pthread_mutex_unlock(&adding);
}

// Without `all`, only those that their map no longer has.
static void drop_aliases_locked(Context *context, bool all) {
  Alias *kept = NULL;
  for (Alias *alias = context->aliases, *next; alias; alias = next) {
    next = alias->next;
    if (all) handle_map_remove(alias->map, alias->handle, alias->record);
    if (handle_map_get(alias->map, alias->handle) != alias->record) {
      free(alias);
      continue;
    }
    alias->next = kept;
    kept = alias;
  }
  context->aliases = kept;
}

void context_drop_stale_aliases(Context *context) {
  pthread_mutex_lock(&adding);
  drop_aliases_locked(context, false);
  pthread_mutex_unlock(&adding);
}

bool context_end(Context *context) {
  if (atomic_exchange(&context->ended, true)) return false;
  pthread_mutex_lock(&adding);
  for (unsigned slot = 0; slot < slots_used; slot++)
    if (live[slot] == context) live[slot] = NULL;
  live_count--;
  drop_aliases_locked(context, true);
  pthread_mutex_unlock(&adding);
  return true;
}

// A green context's marks stay registered with its primary one, and so stay mapped.
void context_free(void *record) {
  Context *context = record;
  if (context->marks && context->owner == context) munmap((void *)context->marks, MARKS_BYTES);
  free(context);
}

static StreamState *find_stream_state(Context *context, uintptr_t key) {
  for (unsigned i = 0, count = context->stream_count; i < count; i++)
    if (atomic_load_explicit(&context->stream_states[i].key, memory_order_relaxed) == key)
      return &context->stream_states[i];
  return NULL;
}

// A destroyed stream may still have work under way, so its state is reused last unless it is idle.
static StreamState *free_stream_state_locked(Context *context) {
  for (StreamState *stream_state = context->stream_states;
       stream_state < context->stream_states + context->stream_count; stream_state++)
    if (stream_state->key == STREAM_RETIRED && stream_state->waited == stream_state->issued)
      return stream_state;
  if (context->stream_count < MOST_STREAMS) return &context->stream_states[context->stream_count++];
  return find_stream_state(context, STREAM_RETIRED);
}

static SELDOM StreamState *add_stream_state(Context *context, uintptr_t key) {
  if (context->is_out_of_stream_states) return NULL;
  pthread_mutex_lock(&adding);
  StreamState *stream_state = find_stream_state(context, key);
  if (!stream_state) stream_state = free_stream_state_locked(context);
  if (stream_state && stream_state->key != key) {
    if (stream_state->waited != stream_state->issued) stream_state->has_foreign_marks = true;
    stream_state->key = key;
  }
  context->is_out_of_stream_states = !stream_state;
  pthread_mutex_unlock(&adding);
  if (!stream_state) coverage_reduce(REDUCED_STREAMS);
  return stream_state;
}

StreamState *context_stream_state(Context *context, CUstream stream, const Thread *thread) {
  uintptr_t key = stream == CU_STREAM_PER_THREAD ? (uintptr_t)thread : (uintptr_t)stream;
  StreamState *stream_state = find_stream_state(context, key);
  return stream_state ? stream_state : add_stream_state(context, key);
}

StreamState *context_find_stream_state(Context *context, CUstream stream) {
  return find_stream_state(context, (uintptr_t)stream);
}

void context_forget_stream(Context *context, CUstream stream) {
  StreamState *stream_state = context_find_stream_state(context, stream);
  if (!stream_state) return;
  pthread_mutex_lock(&adding);
  stream_state->key = STREAM_RETIRED;
  context->is_out_of_stream_states = false;
  pthread_mutex_unlock(&adding);
}
