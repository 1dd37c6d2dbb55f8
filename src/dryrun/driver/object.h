// Handles. Each is the address of a heap object, and is looked up before use, so that a stale or
// made-up one gets an error where a real driver might crash.
#pragma once

#include <sys/queue.h>

#include "dryrun/driver/call.h"

typedef struct Object Object;
typedef LIST_HEAD(ObjectList, Object) ObjectList;

typedef struct ObjectType {
  size_t size;
  Status when_unknown;
  void (*release)(void *object); // may be NULL
} ObjectType;

// The first member of everything that has a handle.
struct Object {
  const ObjectType *type;
  uint64_t id;
  LIST_ENTRY(Object) siblings;
};

// Zeroed. With an `owner`, the object goes when object_destroy_all empties that list.
void *object_create(const ObjectType *type, ObjectList *owner);
Status object_check(const ObjectType *type, const void *handle);
void object_destroy(void *object);
Status object_check_and_destroy(const ObjectType *type, void *handle);
void object_destroy_all(ObjectList *owner);
