#include <stdlib.h>
#include <string.h>

#include "dryrun/driver/graph.h"

static size_t position(const NodeList *list, CUgraphNode node) {
  size_t at = 0;
  while (at < list->count && list->nodes[at] != node) at++;
  return at;
}

bool node_list_has(const NodeList *list, CUgraphNode node) {
  return position(list, node) < list->count;
}

void node_list_add(NodeList *list, CUgraphNode node) {
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 1;
    list->nodes = must_have(realloc(list->nodes, list->capacity * sizeof *list->nodes));
  }
  list->nodes[list->count++] = node;
}

void node_list_merge(NodeList *list, const CUgraphNode *nodes, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!node_list_has(list, nodes[i])) node_list_add(list, nodes[i]);
}

bool node_list_remove(NodeList *list, CUgraphNode node) {
  size_t at = position(list, node);
  if (at == list->count) return false;
  memmove(list->nodes + at, list->nodes + at + 1, (--list->count - at) * sizeof *list->nodes);
  return true;
}

void node_list_free(NodeList *list) {
  free(list->nodes);
  *list = (NodeList){0};
}

Status node_list_answer(const NodeList *list, CUgraphNode *out, size_t *count) {
  REQUIRE(count);
  for (size_t i = 0; out && i < *count; i++) out[i] = i < list->count ? list->nodes[i] : NULL;
  *count = out ? min_u64(*count, list->count) : list->count;
  return CUDA_SUCCESS;
}
