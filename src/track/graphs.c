#include "track/graphs.h"

#include "base/handle_map.h"
#include "base/numbers.h"
#include "track/knowledge.h"

#include <stdlib.h>

enum { MOST_CHILD_DEPTH = 8 };

static HandleSlot slots[MOST_HANDLES];
static HandleMap graphs = {slots, MOST_HANDLES, 0};
static HandleSlot node_slots[MOST_HANDLES];
static HandleMap node_sites = {node_slots, MOST_HANDLES, 0};
static SharedLock lock = SHARED_LOCK_INIT; // keeps a graph alive until it has been acquired
static atomic_size_t bytes_held;

Graph *graph_acquire(CUgraphExec exec) {
  lock_read(&lock);
  Graph *graph = handle_map_pointer(&graphs, exec);
  if (graph) graph->references++;
  unlock_read(&lock);
  return graph;
}

void graph_release(Graph *graph) {
  if (!graph || --graph->references) return;
  for (size_t i = 0; i < graph->count; i++) free((void *)graph->nodes[i].launch.shape.arguments);
  bytes_held -= graph->bytes;
  free(graph->nodes);
  free(graph->targets);
  free(graph);
}

static void replace(CUgraphExec exec, Graph *graph) {
  lock_write(&lock);
  Graph *old = handle_map_pointer(&graphs, exec);
  bool stored = handle_map_put(&graphs, (uintptr_t)exec, (uintptr_t)graph);
  unlock_write(&lock);
  graph_release(stored ? old : graph);
}

// With the node's graph unknown, a note cannot be dropped with it, so each is used once.
void graph_note_node(CUgraphNode node, StackId where) {
  handle_map_put(&node_sites, (uintptr_t)node, where);
}

static StackId take_note(CUgraphNode node) {
  StackId where = (StackId)handle_map_get(&node_sites, (uintptr_t)node);
  if (where) graph_note_node(node, 0);
  return where;
}

void graph_destroyed(CUgraphExec exec) { replace(exec, NULL); }

static void read_kernel(GraphNode *node, const CUDA_KERNEL_NODE_PARAMS *p, Thread *thread) {
  Launch launch = {.shape = {.grid = {p->gridDimX, p->gridDimY, p->gridDimZ},
                             .block = {p->blockDimX, p->blockDimY, p->blockDimZ},
                             .dynamic_shared = p->sharedMemBytes},
                   .context = context_current()};
  if (!launch.context) return;
  launch.kernel = kernel_for_launch(p->kern ? (void *)p->kern : p->func, launch.context);
  launch_gather_arguments(&launch, p->kernelParams, p->extra, thread->arguments);
  size_t size = round_up(launch.shape.argument_bytes, 8);
  unsigned char *arguments = launch.shape.arguments ? malloc(size + 1) : NULL;
  if (!arguments) return;
  launch.shape.arguments = memcpy(arguments, thread->arguments, size);
  node->launch = launch;
  node->kind = NODE_KERNEL;
}

// False for a node that touches no memory of the program's.
static bool read_node(GraphNode *node, CUgraphNode handle, CUgraphNodeType type, Thread *thread) {
  CUDA_KERNEL_NODE_PARAMS kernel = {0};
  CUDA_MEMCPY3D copy = {0};
  CUDA_MEMSET_NODE_PARAMS fill = {0};
  CUDA_MEM_ALLOC_NODE_PARAMS memory = {0};
  switch (type) {
  case CU_GRAPH_NODE_TYPE_KERNEL:
    if (ASK(kernel_node, handle, &kernel) == CUDA_SUCCESS) read_kernel(node, &kernel, thread);
    return true;
  case CU_GRAPH_NODE_TYPE_MEMCPY:
    if (ASK(copy_node, handle, &copy) == CUDA_SUCCESS) node->kind = NODE_COPY;
    node->copy = copy_from_3d(&copy);
    return true;
  case CU_GRAPH_NODE_TYPE_MEMSET:
    if (ASK(fill_node, handle, &fill) == CUDA_SUCCESS) node->kind = NODE_COPY;
    node->copy = copy_from_memset_node(&fill);
    return true;
  case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    if (ASK(allocation_node, handle, &memory) == CUDA_SUCCESS)
      allocation_add(&(Allocation){.start = memory.dptr,
                                   .size = memory.bytesize,
                                   .kind = MEMORY_GRAPH,
                                   .flags = MEMORY_SHARED});
    return false;
  case CU_GRAPH_NODE_TYPE_HOST: knowledge_doubt_host_memory(); return false;
  case CU_GRAPH_NODE_TYPE_EMPTY:
  case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
  case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
  case CU_GRAPH_NODE_TYPE_MEM_FREE: return false;
  default: return true;
  }
}

static bool make_room(Graph *graph, size_t more) {
  GraphNode *nodes = NULL;
  if (bytes_held + graph->bytes + more * sizeof *nodes > MOST_GRAPH_BYTES)
    limit_reached(LIMIT_GRAPHS);
  else
    nodes = realloc(graph->nodes, (graph->count + more + 1) * sizeof *nodes);
  if (nodes) graph->nodes = nodes;
  return nodes;
}

static bool read_graph(Graph *graph, CUgraph source, CUgraphNode outer, int depth, Thread *thread) {
  size_t count = 0;
  if (depth > MOST_CHILD_DEPTH || ASK(graph_nodes, source, NULL, &count) != CUDA_SUCCESS)
    return false;
  if (!count) return true;
  CUgraphNode *handles = calloc(count, sizeof *handles);
  bool whole = handles && make_room(graph, count) &&
               ASK(graph_nodes, source, handles, &count) == CUDA_SUCCESS;
  for (size_t i = 0; whole && i < count; i++) {
    GraphNode node = {.handle = outer ? outer : handles[i], .entered = take_note(handles[i])};
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    whole = ASK(node_type, handles[i], &type) == CUDA_SUCCESS;
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      whole = ASK(child_node, handles[i], &child) == CUDA_SUCCESS &&
              read_graph(graph, child, node.handle, depth + 1, thread) &&
              make_room(graph, count - i);
    } else if (read_node(&node, handles[i], type, thread)) {
      graph->nodes[graph->count++] = node;
      graph->bytes += sizeof node + node.launch.shape.argument_bytes;
    }
  }
  free(handles);
  return whole;
}

void graph_instantiated(CUgraphExec exec, CUgraph source, Thread *thread, bool is_update) {
  Graph *graph = calloc(1, sizeof *graph), *old = is_update ? graph_acquire(exec) : NULL;
  if (graph) {
    graph->references = 1;
    graph->incomplete = !read_graph(graph, source, NULL, 0, thread);
    bytes_held += graph->bytes;
    // An update keeps the topology, and later calls still name the original's nodes.
    bool same_nodes = old && old->count == graph->count;
    for (size_t i = 0; same_nodes && i < graph->count; i++) {
      graph->nodes[i].handle = old->nodes[i].handle;
      graph->nodes[i].disabled = old->nodes[i].disabled;
    }
    graph->incomplete |= is_update && (!same_nodes || old->incomplete);
  }
  graph_release(old);
  replace(exec, graph);
}

// A child graph has several records. A node that we lack makes the whole graph unknown.
static void change_node(CUgraphExec exec, CUgraphNode handle, const GraphNode *replacement,
                        bool enabled) {
  Graph *graph = graph_acquire(exec);
  bool found = false;
  for (size_t i = 0; graph && i < graph->count; i++) {
    GraphNode *node = &graph->nodes[i];
    if (node->handle != handle) continue;
    if (replacement) {
      free((void *)node->launch.shape.arguments);
      node->kind = found ? NODE_OPAQUE : replacement->kind;
      node->launch = found ? (Launch){0} : replacement->launch;
      node->copy = replacement->copy;
      node->entered = replacement->entered;
    } else {
      node->disabled = !enabled;
    }
    found = true;
  }
  if (!found && replacement) free((void *)replacement->launch.shape.arguments);
  if (graph) {
    graph->incomplete |= !found;
    graph->checked_at = graph->applied_at = 0;
  }
  graph_release(graph);
}

void graph_set_node(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *kernel,
                    const Copy *copy, Thread *thread) {
  GraphNode replacement = {.kind = copy ? NODE_COPY : NODE_OPAQUE, .entered = stack_capture()};
  if (copy) replacement.copy = *copy;
  if (kernel) read_kernel(&replacement, kernel, thread);
  change_node(exec, node, &replacement, true);
}

void graph_enable_node(CUgraphExec exec, CUgraphNode node, bool enabled) {
  change_node(exec, node, NULL, enabled);
}

Launch graph_node_launch(const GraphNode *node, const Launch *replay) {
  Launch launch = *replay;
  launch.kernel = node->launch.kernel;
  launch.shape = node->launch.shape;
  launch.context = node->launch.context;
  launch.entered = node->entered || !launch.kernel ? node->entered : launch.kernel->capture_stack;
  return launch;
}
