// Dependencies between nodes. Work runs in order here, so every kind of edge acts as the default.
#include <string.h>

#include "dryrun/driver/graph.h"

static Status answer_and_free(NodeList *list, CUgraphNode *out, size_t *count) {
  Status result = node_list_answer(list, out, count);
  node_list_free(list);
  return result;
}

static Status check_edges(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                          size_t count) {
  TRY(graph_check_members(graph, from, count));
  return graph_check_members(graph, to, count);
}

AfterInit sim_cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                     size_t count) {
  TRY(check_edges(graph, from, to, count));
  for (size_t i = 0; i < count; i++) {
    REQUIRE(from[i] != to[i] && !node_list_has(&to[i]->dependencies, from[i]));
    node_list_add(&to[i]->dependencies, from[i]);
  }
  return CUDA_SUCCESS;
}

AfterInit sim_cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from,
                                        const CUgraphNode *to, size_t count) {
  TRY(check_edges(graph, from, to, count));
  for (size_t i = 0; i < count; i++) REQUIRE(node_list_remove(&to[i]->dependencies, from[i]));
  return CUDA_SUCCESS;
}

AfterInit sim_cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  TRY(object_check(&graph_type, graph));
  NodeList roots = {0};
  for (size_t i = 0; i < graph->nodes.count; i++)
    if (graph->nodes.nodes[i]->dependencies.count == 0)
      node_list_add(&roots, graph->nodes.nodes[i]);
  return answer_and_free(&roots, nodes, count);
}

AfterInit sim_cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count) {
  TRY(object_check(&graph_type, graph));
  REQUIRE(count && !from == !to);
  NodeList sources = {0}, targets = {0};
  for (size_t i = 0; i < graph->nodes.count; i++) {
    CUgraphNode node = graph->nodes.nodes[i];
    for (size_t k = 0; k < node->dependencies.count; k++) {
      node_list_add(&sources, node->dependencies.nodes[k]);
      node_list_add(&targets, node);
    }
  }
  answer_and_free(&sources, from, &(size_t){*count});
  return answer_and_free(&targets, to, count);
}

AfterInit sim_cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
  TRY(object_check(&node_type, node));
  return node_list_answer(&node->dependencies, nodes, count);
}

AfterInit sim_cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
  TRY(object_check(&node_type, node));
  NodeList all = node->graph->nodes, dependents = {0};
  for (size_t i = 0; i < all.count; i++)
    if (node_list_has(&all.nodes[i]->dependencies, node)) node_list_add(&dependents, all.nodes[i]);
  return answer_and_free(&dependents, nodes, count);
}

#if CUDA_VERSION >= 12030
static Status with_default_edges(Status result, CUgraphEdgeData *edges, const size_t *count) {
  if (!result && edges) memset(edges, 0, *count * sizeof *edges);
  return result;
}

AfterInit sim_cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from,
                                        const CUgraphNode *to, const CUgraphEdgeData *edges,
                                        size_t count) {
  (void)edges;
  return sim_cuGraphAddDependencies(graph, from, to, count);
}

AfterInit sim_cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from,
                                           const CUgraphNode *to, const CUgraphEdgeData *edges,
                                           size_t count) {
  (void)edges;
  return sim_cuGraphRemoveDependencies(graph, from, to, count);
}

AfterInit sim_cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                                 CUgraphEdgeData *edges, size_t *count) {
  return with_default_edges(sim_cuGraphGetEdges(graph, from, to, count), edges, count);
}

AfterInit sim_cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *nodes,
                                            CUgraphEdgeData *edges, size_t *count) {
  return with_default_edges(sim_cuGraphNodeGetDependencies(node, nodes, count), edges, count);
}

AfterInit sim_cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode *nodes,
                                              CUgraphEdgeData *edges, size_t *count) {
  return with_default_edges(sim_cuGraphNodeGetDependentNodes(node, nodes, count), edges, count);
}

AfterInit sim_cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status,
                                        cuuint64_t *id, CUgraph *graph,
                                        const CUgraphNode **dependencies,
                                        const CUgraphEdgeData **edges, size_t *count) {
  if (edges) *edges = NULL;
  return sim_cuStreamGetCaptureInfo_v2(stream, status, id, graph, dependencies, count);
}

InContext sim_cuStreamUpdateCaptureDependencies_v2(CUstream stream, CUgraphNode *nodes,
                                                   const CUgraphEdgeData *edges, size_t count,
                                                   unsigned flags) {
  (void)edges;
  return sim_cuStreamUpdateCaptureDependencies(stream, nodes, count, flags);
}
#endif
