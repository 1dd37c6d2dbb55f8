#include "dryrun/driver/object.h"

#include <search.h>
#include <stdlib.h>

static void *live_objects;

static int compare_addresses(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *object_create(const ObjectType *type, ObjectList *owner) {
  static uint64_t last_id;
  Object *object = zeroed(type->size);
  object->type = type;
  object->id = ++last_id;
  if (owner) LIST_INSERT_HEAD(owner, object, siblings);
  must_have(tsearch(object, &live_objects, compare_addresses));
  return object;
}

Status object_check(const ObjectType *type, const void *handle) {
  bool known = tfind(handle, &live_objects, compare_addresses);
  return known && ((const Object *)handle)->type == type ? CUDA_SUCCESS : type->when_unknown;
}

void object_destroy(void *handle) {
  Object *object = handle;
  tdelete(object, &live_objects, compare_addresses);
  if (object->siblings.le_prev) LIST_REMOVE(object, siblings);
  if (object->type->release) object->type->release(object);
  free(object);
}

Status object_check_and_destroy(const ObjectType *type, void *handle) {
  TRY(object_check(type, handle));
  object_destroy(handle);
  return CUDA_SUCCESS;
}

void object_destroy_all(ObjectList *owner) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): each object takes itself off the list
  while (!LIST_EMPTY(owner)) object_destroy(LIST_FIRST(owner));
}
