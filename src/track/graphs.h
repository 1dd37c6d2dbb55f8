// The kernels and copies inside executable graphs. They are read from the driver when a graph is
// instantiated or updated, which covers capture and hand-built graphs alike.
#pragma once

#include "track/copy.h"
#include "track/launch.h"

typedef struct GraphNode {
  CUgraphNode handle; // for a node of a child graph, the child's node in the outer graph
  enum { NODE_OPAQUE, NODE_KERNEL, NODE_COPY } kind;
  bool disabled;
  StackId entered;
  Launch launch; // owns its arguments
  Copy copy;
} GraphNode;

// The driver does not let two threads use one executable graph at once.
typedef struct Graph {
  atomic_uint references;
  GraphNode *nodes;
  size_t count, bytes;
  bool incomplete;   // it has nodes that we do not know, so none is checked
  uint64_t *targets; // the live allocations that the nodes pointed to when last checked
  size_t target_count;
  uint64_t checked_at, applied_at; // generations; 0 after a change
  uint64_t blame_key;
} Graph;

// A node was added to a graph, or its parameters were set, from here.
void graph_note_node(CUgraphNode node, StackId where);
// Also for an update of the whole graph.
void graph_instantiated(CUgraphExec exec, CUgraph source, Thread *thread, bool is_update);
void graph_destroyed(CUgraphExec exec);
// These replace one node. With neither parameter it becomes opaque.
void graph_set_node(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *kernel,
                    const Copy *copy, Thread *thread);
void graph_enable_node(CUgraphExec exec, CUgraphNode node, bool enabled);

// NULL when unknown. Release it after use.
Graph *graph_acquire(CUgraphExec exec);
void graph_release(Graph *graph);

// A kernel node as a launch made by `replay`.
Launch graph_node_launch(const GraphNode *node, const Launch *replay);
