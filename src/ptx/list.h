// Growing arrays. A zeroed list is empty.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LIST_OF(Element)                                                                           \
  struct {                                                                                         \
    Element *at;                                                                                   \
    uint32_t count, capacity;                                                                      \
  }

// False when memory runs out or the list already has `most` elements.
#define LIST_ADD(list, element, most)                                                              \
  ((list).count < (most) &&                                                                        \
   list_make_room(&(list).at, (list).count, &(list).capacity, sizeof *(list).at) &&                \
   ((list).at[(list).count++] = (element), true))

static inline bool list_make_room(void *array, uint32_t count, uint32_t *capacity, size_t size) {
  if (count < *capacity) return true;
  void *elements;
  memcpy(&elements, array, sizeof elements);
  uint32_t larger = count ? count * 2 : 16;
  elements = realloc(elements, larger * size);
  if (!elements) return false;
  memcpy(array, &elements, sizeof elements);
  *capacity = larger;
  return true;
}
