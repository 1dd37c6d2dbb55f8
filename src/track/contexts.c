#include "track/contexts.h"

#include "base/handle_map.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64, LANE_RETIRED = 3 }; // 1 and 2 are the default streams' handles

static HandleSlot slots[2 * MOST_CONTEXTS];
static HandleMap contexts = {slots, 2 * MOST_CONTEXTS, 0};
static atomic_uint made;
static _Atomic(CUcontext) primaries[MOST_DEVICES];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

Context *context_find(CUcontext handle) {
  Context *context = handle_map_pointer(&contexts, handle);
  return context && !context->ended ? context : NULL;
}

static Context *describe_current(CUcontext handle) {
  CUdevice device;
  if (ASK(current_device, &device) != CUDA_SUCCESS) return NULL;
  Context *context = aligned_alloc(_Alignof(Context), sizeof *context);
  if (!context) return NULL;
  memset(context, 0, sizeof *context);
  context->handle = handle;
  context->device = device;
  context->sm = driver_device_sm(device);
  driver_learn_launch_limits(device);
  context->pageable_access =
      driver_device_attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
  context->concurrent_managed_access =
      driver_device_attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  return context;
}

static Context *ask_for_current(void) {
  CUcontext handle = NULL;
  if (ASK(current_context, &handle) != CUDA_SUCCESS || !handle) return NULL;
  Context *context = context_find(handle);
  if (context) return context;
  if (made >= MOST_CONTEXTS) {
    limit_reached(LIMIT_CONTEXTS);
    return NULL;
  }
  Context *fresh = describe_current(handle);
  pthread_mutex_lock(&adding);
  context = context_find(handle);
  if (!context && fresh) fresh->number = ++made;
  if (!context && fresh && handle_map_put(&contexts, (uintptr_t)handle, (uintptr_t)fresh)) {
    context = fresh;
  }
  pthread_mutex_unlock(&adding);
  if (context != fresh) free(fresh);
  return context;
}

Context *context_current(void) {
  static THREAD_LOCAL Context *last;
  return driver_off_limits ? last : (last = ask_for_current());
}

void context_set_primary(CUdevice device, CUcontext handle) {
  if ((unsigned)device < MOST_DEVICES) primaries[device] = handle;
}

Context *context_primary(CUdevice device) {
  return (unsigned)device < MOST_DEVICES ? context_find(primaries[device]) : NULL;
}

static Lane *find_lane(Context *context, uintptr_t key) {
  for (unsigned i = 0, count = context->lane_count; i < count; i++)
    if (atomic_load_explicit(&context->lanes[i].key, memory_order_relaxed) == key)
      return &context->lanes[i];
  return NULL;
}

Lane *context_lane(Context *context, CUstream stream, const Thread *thread) {
  uintptr_t key = stream == CU_STREAM_PER_THREAD ? (uintptr_t)thread : (uintptr_t)stream;
  Lane *lane = find_lane(context, key);
  if (lane) return lane;
  pthread_mutex_lock(&adding);
  lane = find_lane(context, key);
  // A destroyed stream may still have work under way, so its lane is reused last.
  if (!lane && context->lane_count < MOST_STREAMS) lane = &context->lanes[context->lane_count++];
  if (!lane) lane = find_lane(context, LANE_RETIRED);
  if (lane) lane->key = key;
  pthread_mutex_unlock(&adding);
  if (!lane) limit_reached(LIMIT_STREAMS);
  return lane;
}

void context_forget_stream(Context *context, CUstream stream) {
  Lane *lane = find_lane(context, (uintptr_t)stream);
  if (lane) lane->key = LANE_RETIRED;
}
