#include "track/replay.h"

#include "base/numbers.h"
#include "track/effects.h"
#include "track/knowledge.h"

#include <stdlib.h>

enum { MOST_TARGETS = 1024, LARGE_GRAPH = 64 };

static void add_target(Graph *graph, uint64_t pointer) {
  Allocation allocation;
  if (graph->target_count == MOST_TARGETS || !allocation_find(pointer, &allocation)) return;
  for (size_t i = 0; i < graph->target_count; i++)
    if (graph->targets[i] == allocation.start) return;
  graph->targets[graph->target_count++] = allocation.start;
}

// What a buffer is known to point to can be freed as well.
static void add_stored_targets(Graph *graph, uint64_t buffer) {
  uint64_t size = min_u64(knowledge_next_run(&buffer), 256), word;
  for (uint64_t at = round_up(buffer, 8); at + 8 <= buffer + size; at += 8)
    if (knowledge_read(at, &word, sizeof word, UINT64_MAX) == KNOWN_NOW) add_target(graph, word);
}

static void list_targets(Graph *graph) {
  graph->target_count = 0;
  uint64_t *roomy = realloc(graph->targets, MOST_TARGETS * sizeof *roomy);
  if (!roomy) return;
  graph->targets = roomy;
  for (const GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
    for (size_t at = 0; at + 8 <= node->launch.shape.argument_bytes; at += 8)
      add_target(graph, word_at(node->launch.shape.arguments, at));
    add_target(graph, node->copy.to.address);
    add_target(graph, node->copy.from.address);
  }
  for (size_t i = 0, direct = graph->target_count; i < direct; i++)
    add_stored_targets(graph, graph->targets[i]);
  uint64_t *tight = realloc(graph->targets, (graph->target_count + 1) * sizeof *tight);
  if (tight) graph->targets = tight;
}

static bool lost_a_target(const Graph *graph) {
  Allocation allocation;
  for (size_t i = 0; i < graph->target_count; i++)
    if (!allocation_find(graph->targets[i], &allocation) || allocation.born > graph->checked_at)
      return true;
  return false;
}

bool replay_needs_check(Graph *graph) {
  uint64_t now = generation_now();
  bool needed =
      !graph->checked_at || (graph->checked_at < allocations_last_free() && lost_a_target(graph));
  if (needed) list_targets(graph);
  graph->checked_at = now;
  return needed && !graph->incomplete;
}

void replay_apply_effects(Graph *graph) {
  uint64_t now = generation_now();
  if (graph && graph->applied_at == now) return;
  // Walking a large graph after every upload would cost more than its replay.
  if (!graph || graph->incomplete || (graph->applied_at && graph->count > LARGE_GRAPH)) {
    knowledge_doubt_everything();
    return;
  }
  graph->applied_at = now;
  for (const GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
    if (node->kind == NODE_KERNEL)
      effects_of_launch(&node->launch, NULL);
    else if (node->kind == NODE_COPY)
      effects_of_unseen_copy(&node->copy);
    else
      knowledge_doubt_everything();
  }
}
