#include "track/process/handles.h"

#include "track/order/events.h"

// A value's high half is the destroying call's stack, or a live handle's context. Below it come a
// destroyed handle's place in `destroyed`, the state and the kind.
static HandleSlot slots[2 * MOST_HANDLES];
static HandleMap handles = {.slots = slots, .capacity = 2 * MOST_HANDLES};
static atomic_bool overflowed;

// Only the latest destroyed handles are kept, so that they do not fill the table.
enum { REMEMBERED_DESTROYED = 4096 };
static HandleSlot destroyed[REMEMBERED_DESTROYED];
static _Atomic uint64_t destroyed_count;

static uint64_t pack(HandleKind kind, uint64_t state, uint64_t high_half) {
  return high_half << 32 | state << 8 | kind;
}

static void set(HandleKind kind, const void *handle, uint64_t value) {
  if (kind == HANDLE_EVENT) event_forget(handle);
  if (handle && !handle_map_put(&handles, (uintptr_t)handle, value)) {
    overflowed = true;
    coverage_reduce(REDUCED_HANDLES);
  }
}

void handle_created(HandleKind kind, const void *handle, const Context *owner) {
  set(kind, handle, pack(kind, HANDLE_LIVE, owner ? owner->number : 0));
}

// Returns the handle's new value.
static uint64_t remember_destroyed(HandleKind kind, const void *handle, StackId where) {
  uint16_t turn = destroyed_count++ % REMEMBERED_DESTROYED;
  uint64_t value = pack(kind, turn << 8 | HANDLE_DESTROYED, where);
  HandleSlot *oldest = &destroyed[turn];
  handle_map_remove(&handles, oldest->key, oldest->value);
  oldest->key = (uintptr_t)handle;
  oldest->value = value;
  return value;
}

// The driver has destroyed them already, so another thread may be given the same handles meanwhile.
void handles_end_context(const Context *context, StackId where) {
  for (size_t i = 0; handles.used && i < handles.capacity; i++) {
    uint64_t value = slots[i].value;
    HandleKind kind = (HandleKind)(value & 0xff);
    if (value != pack(kind, HANDLE_LIVE, context->number)) continue;
    const void *handle = (void *)(uintptr_t)slots[i].key;
    if (kind == HANDLE_EVENT) event_forget(handle);
    handle_map_replace(&handles, (uintptr_t)handle, value, remember_destroyed(kind, handle, where));
  }
}

void handle_destroyed(HandleKind kind, const void *handle, StackId where) {
  set(kind, handle, remember_destroyed(kind, handle, where));
}

HandleState handle_state(HandleKind kind, const void *handle, StackId *destroyed_at) {
  if (kind == HANDLE_STREAM && (uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD)
    return HANDLE_LIVE;
  uint64_t value = handle_map_get(&handles, (uintptr_t)handle);
  *destroyed_at = value >> 32;
  if ((value & 0xff) == kind) return (HandleState)(value >> 8 & 0xff);
  if (overflowed) return HANDLE_UNTRACKED;
  return handle && destroyed_count > REMEMBERED_DESTROYED ? HANDLE_NOT_ALIVE : HANDLE_NEVER_CREATED;
}
