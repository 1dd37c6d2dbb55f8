// Graph calls whose descriptions differ from the driver's.
#include <string.h>

#include "dryrun/runtime/copy.h"
#include "dryrun/runtime/registry.h"

typedef enum cudaMemcpyKind Kind;
typedef struct cudaKernelNodeParams KernelNode;

static Status kernel_for_driver(const KernelNode *from, CUDA_KERNEL_NODE_PARAMS *to) {
  REQUIRE(from);
  dim3 grid = from->gridDim, block = from->blockDim;
  *to = (CUDA_KERNEL_NODE_PARAMS){NULL,
                                  grid.x,
                                  grid.y,
                                  grid.z,
                                  block.x,
                                  block.y,
                                  block.z,
                                  from->sharedMemBytes,
                                  from->kernelParams,
                                  from->extra,
                                  NULL,
                                  NULL};
  return registry_kernel(from->func, &to->kern);
}

InContext sim_cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count,
                                     const KernelNode *kernel) {
  CUDA_KERNEL_NODE_PARAMS call;
  TRY(kernel_for_driver(kernel, &call));
  return driver->cuGraphAddKernelNode_v2(node, graph, after, count, &call);
}

InContext sim_cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const KernelNode *kernel) {
  CUDA_KERNEL_NODE_PARAMS call;
  TRY(kernel_for_driver(kernel, &call));
  return driver->cuGraphKernelNodeSetParams_v2(node, &call);
}

InContext sim_cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               const KernelNode *kernel) {
  CUDA_KERNEL_NODE_PARAMS call;
  TRY(kernel_for_driver(kernel, &call));
  return driver->cuGraphExecKernelNodeSetParams_v2(exec, node, &call);
}

InContext sim_cudaGraphKernelNodeGetParams(cudaGraphNode_t node, KernelNode *kernel) {
  CUDA_KERNEL_NODE_PARAMS call;
  REQUIRE(kernel);
  TRY(driver->cuGraphKernelNodeGetParams_v2(node, &call));
  *kernel = (KernelNode){(void *)registry_function_of(call.kern),
                         {call.gridDimX, call.gridDimY, call.gridDimZ},
                         {call.blockDimX, call.blockDimY, call.blockDimZ},
                         call.sharedMemBytes,
                         call.kernelParams,
                         call.extra};
  return cudaSuccess;
}

InContext sim_cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count, const Copy *copy) {
  CUDA_MEMCPY3D translated;
  TRY(copy_for_driver(copy, &translated));
  return driver->cuGraphAddMemcpyNode(node, graph, after, count, &translated,
                                      runtime_current_context());
}

InContext sim_cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const Copy *copy) {
  CUDA_MEMCPY3D translated;
  TRY(copy_for_driver(copy, &translated));
  return driver->cuGraphMemcpyNodeSetParams(node, &translated);
}

InContext sim_cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               const Copy *copy) {
  CUDA_MEMCPY3D translated;
  TRY(copy_for_driver(copy, &translated));
  return driver->cuGraphExecMemcpyNodeSetParams(exec, node, &translated, runtime_current_context());
}

InContext sim_cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, Copy *copy) {
  CUDA_MEMCPY3D translated;
  REQUIRE(copy);
  TRY(driver->cuGraphMemcpyNodeGetParams(node, &translated));
  return copy_from_driver(&translated, copy);
}

InContext sim_cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                       const cudaGraphNode_t *after, size_t count, void *to,
                                       const void *from, size_t size, Kind kind) {
  Copy copy = copy_of_rows(to, size, from, size, size, 1, kind);
  return sim_cudaGraphAddMemcpyNode(node, graph, after, count, &copy);
}

InContext sim_cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *to, const void *from,
                                             size_t size, Kind kind) {
  Copy copy = copy_of_rows(to, size, from, size, size, 1, kind);
  return sim_cudaGraphMemcpyNodeSetParams(node, &copy);
}

InContext sim_cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                 void *to, const void *from, size_t size,
                                                 Kind kind) {
  Copy copy = copy_of_rows(to, size, from, size, size, 1, kind);
  return sim_cudaGraphExecMemcpyNodeSetParams(exec, node, &copy);
}

InContext sim_cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                             const cudaGraphNode_t *after, size_t count,
                                             const void *symbol, const void *from, size_t size,
                                             size_t offset, Kind kind) {
  void *to;
  TRY(copy_locate_symbol(symbol, size, offset, kind, false, &to));
  return sim_cudaGraphAddMemcpyNode1D(node, graph, after, count, to, from, size, kind);
}

InContext sim_cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                               const cudaGraphNode_t *after, size_t count, void *to,
                                               const void *symbol, size_t size, size_t offset,
                                               Kind kind) {
  void *from;
  TRY(copy_locate_symbol(symbol, size, offset, kind, true, &from));
  return sim_cudaGraphAddMemcpyNode1D(node, graph, after, count, to, from, size, kind);
}

InContext sim_cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count,
                                     const struct cudaMemsetParams *fill) {
  return driver->cuGraphAddMemsetNode(node, graph, after, count, (const void *)fill,
                                      runtime_current_context());
}

InContext sim_cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               const struct cudaMemsetParams *fill) {
  return driver->cuGraphExecMemsetNodeSetParams(exec, node, (const void *)fill,
                                                runtime_current_context());
}

#if CUDART_VERSION >= 12030
// Only kernels and copies are laid out differently in the driver's tagged description.
static Status node_for_driver(const struct cudaGraphNodeParams *from, CUgraphNodeParams *to) {
  REQUIRE(from);
  memcpy(to, from, sizeof *to);
  if (from->type == cudaGraphNodeTypeKernel)
    return kernel_for_driver((const void *)&from->kernel, (void *)&to->kernel);
  if (from->type != cudaGraphNodeTypeMemcpy) return cudaSuccess;
  to->memcpy = (CUDA_MEMCPY_NODE_PARAMS){.copyCtx = runtime_current_context()};
  return copy_for_driver(&from->memcpy.copyParams, &to->memcpy.copyParams);
}

InContext sim_cudaGraphAddNode_v2(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *after, const cudaGraphEdgeData *edges,
                                  size_t count, struct cudaGraphNodeParams *described) {
  CUgraphNodeParams translated;
  TRY(node_for_driver(described, &translated));
  TRY(driver->cuGraphAddNode_v2(node, graph, after, (const void *)edges, count, &translated));
  if (described->type == cudaGraphNodeTypeMemAlloc)
    described->alloc.dptr = (void *)translated.alloc.dptr;
  return cudaSuccess;
}

InContext sim_cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                               const cudaGraphNode_t *after, size_t count,
                               struct cudaGraphNodeParams *described) {
  return sim_cudaGraphAddNode_v2(node, graph, after, NULL, count, described);
}

InContext sim_cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *described) {
  CUgraphNodeParams translated;
  TRY(node_for_driver(described, &translated));
  return driver->cuGraphNodeSetParams(node, &translated);
}

InContext sim_cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                         struct cudaGraphNodeParams *described) {
  CUgraphNodeParams translated;
  TRY(node_for_driver(described, &translated));
  return driver->cuGraphExecNodeSetParams(exec, node, &translated);
}
#endif
