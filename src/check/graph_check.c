#include "check/graph_check.h"

#include "check/copy_check.h"
#include "check/launch_check.h"

static bool may_be_freed(const CopyEnd *end) {
  Allocation allocation;
  return end->side && !allocation_find(end->address, &allocation);
}

static uint64_t check_copy_node(const GraphNode *node, const Launch *replay) {
  Copy copy = node->copy;
  copy.entered = node->entered;
  if (!may_be_freed(&copy.to) && !may_be_freed(&copy.from)) return 0;
  Draft draft = {.site = copy.site = replay->site};
  explain_freed_end(&draft, &copy);
  return draft_end(&draft).id ? draft.key : 0;
}

void check_graph(Graph *graph, const Launch *replay) {
  graph->blame_key = 0;
  for (const GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
    if (node->disabled || node->kind == NODE_OPAQUE) continue;
    Launch launch = graph_node_launch(node, replay);
    RehearsedWrites writes;
    uint64_t blame = node->kind == NODE_KERNEL ? check_launch(&launch, &(PointerShape){0}, &writes)
                                               : check_copy_node(node, replay);
    if (!graph->blame_key) graph->blame_key = blame;
  }
}
