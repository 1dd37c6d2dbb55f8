#include "track/handles.h"

#include "base/handle_map.h"

// A value's high half is the destroying call's stack, or a live handle's context. Below it come the
// state and the kind.
static HandleSlot slots[2 * MOST_HANDLES];
static HandleMap handles = {slots, 2 * MOST_HANDLES, 0};
static atomic_bool overflowed;

static void set(HandleKind kind, const void *handle, HandleState state, StackId where) {
  uint64_t value = (uint64_t)where << 32 | state << 8 | kind;
  if (!handle || handle_map_put(&handles, (uintptr_t)handle, value)) return;
  overflowed = true;
  limit_reached(LIMIT_HANDLES);
}

void handle_created(HandleKind kind, const void *handle, const Context *owner) {
  set(kind, handle, HANDLE_LIVE, owner ? owner->number : 0);
}

void handles_end_context(const Context *context, StackId where) {
  for (size_t i = 0; handles.used && i < handles.capacity; i++) {
    uint64_t value = slots[i].value;
    if (value >> 8 == ((uint64_t)context->number << 24 | HANDLE_LIVE))
      set((HandleKind)(value & 0xff), (void *)slots[i].key, HANDLE_DESTROYED, where);
  }
}

void handle_destroyed(HandleKind kind, const void *handle, StackId where) {
  set(kind, handle, HANDLE_DESTROYED, where);
}

HandleState handle_state(HandleKind kind, const void *handle, StackId *destroyed_at) {
  if (kind == HANDLE_STREAM && (uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD)
    return HANDLE_LIVE;
  uint64_t value = handle_map_get(&handles, (uintptr_t)handle);
  *destroyed_at = value >> 32;
  if ((value & 0xff) == kind) return (HandleState)(value >> 8 & 0xff);
  return overflowed ? HANDLE_UNTRACKED : HANDLE_NEVER_CREATED;
}
