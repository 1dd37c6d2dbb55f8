#include "track/work/graphs.h"

#include "base/numbers.h"
#include "track/process/reclaim.h"
#include "track/work/graph_reader.h"

#include <stdlib.h>

static HandleSlot slots[2 * MOST_HANDLES];
static HandleMap graphs = {.slots = slots, .capacity = 2 * MOST_HANDLES};
static SharedLock lock = SHARED_LOCK_INIT; // keeps a graph alive until it has been acquired
// Held to replace a node, and by a thread that searches the graphs of others for gone kernels.
static pthread_mutex_t nodes_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t bytes_held;

size_t graphs_bytes_held(void) { return bytes_held; }

// Another thread may be reading the arguments, to explain a fault.
static void make_opaque_locked(GraphNode *node) {
  void *arguments = (void *)node->launch.shape.arguments;
  node->kind = NODE_OPAQUE;
  node->kernel_is_gone = false;
  node->launch = (Launch){0};
  node->copy = (Copy){0};
  reclaim_later(arguments, free);
}

static void drop_gone_kernels(Graph *graph) {
  pthread_mutex_lock(&nodes_lock);
  for (GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++)
    if (node->kernel_is_gone) make_opaque_locked(node);
  graph->checked_at = 0;
  graph->has_gone_kernels = false;
  pthread_mutex_unlock(&nodes_lock);
}

static Graph *add_reference(CUgraphExec exec) {
  lock_read(&lock);
  Graph *graph = handle_map_pointer(&graphs, exec);
  if (graph) graph->references++;
  unlock_read(&lock);
  return graph;
}

Graph *graph_acquire(CUgraphExec exec) {
  Graph *graph = add_reference(exec);
  if (graph && graph->has_gone_kernels) drop_gone_kernels(graph);
  return graph;
}

void graph_release(Graph *graph) {
  if (!graph || --graph->references) return;
  for (size_t i = 0; i < graph->count; i++) free((void *)graph->nodes[i].launch.shape.arguments);
  bytes_held -= graph->bytes;
  work_release(graph->queued.work);
  order_end_chain(&graph->last_launch);
  free(graph->shape.edges);
  free(graph->shape.memory_nodes);
  free(graph->nodes);
  free(graph->by_handle);
  free(graph->targets);
  free(graph);
}

static void replace(CUgraphExec exec, Graph *graph) {
  lock_write(&lock);
  Graph *old = handle_map_pointer(&graphs, exec);
  bool stored = handle_map_put(&graphs, (uintptr_t)exec, (uintptr_t)graph);
  unlock_write(&lock);
  if (!stored) coverage_reduce(REDUCED_HANDLES);
  graph_release(stored ? old : graph);
}

void graph_destroyed(CUgraphExec exec) { replace(exec, NULL); }

void graph_instantiated(CUgraphExec exec, CUgraph source, GraphMark mark, Thread *thread,
                        bool is_update) {
  Graph *graph = calloc(1, sizeof *graph), *old = is_update ? graph_acquire(exec) : NULL;
  if (graph) {
    graph->references = 1;
    graph->mark = mark;
    graph->context = context_current();
    graph->incomplete = !graph_read(graph, source, thread);
    bytes_held += graph->bytes;
    // An update keeps the topology, and later calls still name the original's nodes.
    bool same_nodes = old && old->count == graph->count;
    for (size_t i = 0; same_nodes && i < graph->count; i++) {
      graph->nodes[i].handle = old->nodes[i].handle;
      graph->nodes[i].disabled = old->nodes[i].disabled;
    }
    graph->incomplete |= is_update && (!same_nodes || old->incomplete);
    if (old) {
      graph->last_launch = old->last_launch;
      old->last_launch = (OrderPoint){0};
    }
  }
  graph_release(old);
  replace(exec, graph);
}

static int compare_handles(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)(*(GraphNode *const *)a)->handle;
  uintptr_t right = (uintptr_t)(*(GraphNode *const *)b)->handle;
  return (left > right) - (left < right);
}

static bool index_nodes(Graph *graph) {
  if (graph->by_handle) return true;
  graph->by_handle = calloc(graph->count + 1, sizeof *graph->by_handle);
  if (!graph->by_handle) return false;
  for (size_t i = 0; i < graph->count; i++) graph->by_handle[i] = &graph->nodes[i];
  qsort(graph->by_handle, graph->count, sizeof *graph->by_handle, compare_handles);
  return true;
}

// The records of a child graph's nodes share its handle, and follow each other.
static GraphNode *first_record(Graph *graph, CUgraphNode handle) {
  const GraphNode *wanted = &(GraphNode){.handle = handle};
  GraphNode **found = index_nodes(graph) ? bsearch(&wanted, graph->by_handle, graph->count,
                                                   sizeof wanted, compare_handles)
                                         : NULL;
  GraphNode *node = found ? *found : NULL;
  while (node && node > graph->nodes && node[-1].handle == handle) node--;
  return node;
}

static void set_records(Graph *graph, GraphNode *first, const CUDA_KERNEL_NODE_PARAMS *kernel,
                        const Copy *copy, Thread *thread) {
  Context *context = first->launch.context; // an update cannot move a kernel to another
  GraphNode fresh = {.handle = first->handle,
                     .disabled = first->disabled,
                     .vertex = first->vertex,
                     .mark = first->mark,
                     .entered = stack_capture()};
  if (kernel) graph_read_kernel(&fresh, kernel, context, thread);
  if (copy) {
    fresh.copy = *copy;
    fresh.kind = NODE_COPY;
  }
  pthread_mutex_lock(&nodes_lock);
  for (GraphNode *node = first; node < graph->nodes + graph->count; node++) {
    if (node->handle != first->handle) break;
    make_opaque_locked(node);
  }
  *first = fresh;
  pthread_mutex_unlock(&nodes_lock);
}

// Nodes that touch no memory have no record.
void graph_set_node(CUgraphExec exec, CUgraphNode handle, const CUDA_KERNEL_NODE_PARAMS *kernel,
                    const Copy *copy, Thread *thread) {
  Graph *graph = graph_acquire(exec);
  if (!graph) return;
  GraphNode *first = first_record(graph, handle);
  if (first) set_records(graph, first, kernel, copy, thread);
  graph->incomplete |= !first && (kernel || copy || !graph->by_handle);
  graph->checked_at = 0;
  graph_release(graph);
}

void graph_enable_node(CUgraphExec exec, CUgraphNode handle, bool enabled) {
  Graph *graph = graph_acquire(exec);
  if (!graph) return;
  GraphNode *node = first_record(graph, handle);
  if (node) node->disabled = !enabled;
  graph->incomplete |= !node;
  graph->checked_at = 0;
  graph_release(graph);
}

// A graph ends with a context that it uses. False when it has.
// Another thread may be launching the graph, so its nodes are only marked.
static bool mark_gone_kernels_locked(Graph *graph) {
  for (GraphNode *node = graph->nodes; node < graph->nodes + graph->count; node++) {
    if (node->kind != NODE_KERNEL) continue;
    if (node->launch.context->ended) return false;
    if (node->kernel_is_gone || !node->launch.kernel->is_gone) continue;
    node->kernel_is_gone = true;
    graph->has_gone_kernels = true;
  }
  return !graph->context || !graph->context->ended;
}

void graphs_forget_gone(void) {
  for (const HandleSlot *slot = slots; graphs.used && slot < slots + COUNT_OF(slots); slot++) {
    CUgraphExec exec = slot->value ? (CUgraphExec)(uintptr_t)slot->key : NULL;
    Graph *graph = exec ? add_reference(exec) : NULL;
    if (!graph) continue;
    pthread_mutex_lock(&nodes_lock);
    bool lives_on = mark_gone_kernels_locked(graph);
    pthread_mutex_unlock(&nodes_lock);
    if (!lives_on) graph_destroyed(exec);
    graph_release(graph);
  }
}

Launch graph_node_launch(const GraphNode *node, const Launch *replay) {
  Launch launch = *replay;
  launch.kernel = node->launch.kernel;
  launch.shape = node->launch.shape;
  launch.context = node->launch.context;
  launch.capture = node->capture;
  launch.node_number = node->vertex + 1;
  launch.entered = node->entered;
  if (!launch.entered && launch.kernel && !launch.kernel->has_several_captures)
    launch.entered = launch.kernel->capture_stack;
  return launch;
}

uint64_t graph_node_generation(const Launch *launch) {
  Graph *graph = launch->node_number ? graph_acquire(launch->graph) : NULL;
  uint64_t generation = 0;
  for (size_t i = 0; graph && i < graph->count; i++)
    if (graph->nodes[i].vertex + 1 == launch->node_number)
      generation = graph->nodes[i].launch.generation;
  graph_release(graph);
  return generation;
}
