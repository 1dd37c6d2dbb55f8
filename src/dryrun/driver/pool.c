#include "dryrun/driver/pool.h"

#include "dryrun/driver/memory.h"
#include "dryrun/driver/stream.h"

enum { RESERVE_STEP = 32 << 20 };

// Never freed, since its allocations may outlive it.
struct CUmemPoolHandle_st {
  Object object;
  CUdevice device;
  bool destroyed;
  uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
  CUmemAccess_flags access[MOST_DEVICES];
};

static const ObjectType pool_type = {sizeof(struct CUmemPoolHandle_st), CUDA_ERROR_INVALID_VALUE,
                                     NULL};
static CUmemoryPool default_pools[MOST_DEVICES], chosen_pools[MOST_DEVICES];

static Status check(CUmemoryPool pool) {
  TRY(object_check(&pool_type, pool));
  REQUIRE(!pool->destroyed);
  return CUDA_SUCCESS;
}

static CUmemoryPool create(CUdevice device) {
  CUmemoryPool pool = object_create(&pool_type, NULL);
  pool->device = device;
  pool->access[device] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  for (unsigned policy = 1; policy < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; policy++)
    pool->attributes[policy] = true;
  return pool;
}

static void set_used(CUmemoryPool pool, uint64_t used) {
  uint64_t *of = pool->attributes, reserved = round_up(used, RESERVE_STEP);
  of[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] = used;
  of[CU_MEMPOOL_ATTR_USED_MEM_HIGH] = max_u64(of[CU_MEMPOOL_ATTR_USED_MEM_HIGH], used);
  of[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = reserved;
  of[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = max_u64(of[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH], reserved);
}

void pool_note_free(CUmemoryPool pool, size_t size) {
  set_used(pool, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] - size);
}

AfterInit sim_cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
  TRY(device_check(device));
  if (!default_pools[device]) default_pools[device] = create(device);
  return ANSWER(pool, default_pools[device]);
}

AfterInit sim_cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device) {
  TRY(sim_cuDeviceGetDefaultMemPool(pool, device));
  if (chosen_pools[device]) *pool = chosen_pools[device];
  return CUDA_SUCCESS;
}

AfterInit sim_cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  TRY(check(pool));
  REQUIRE(pool->device == device);
  chosen_pools[device] = pool;
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  REQUIRE(properties && properties->allocType != CU_MEM_ALLOCATION_TYPE_INVALID);
  if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
      properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED)
    stop_not_simulated("A pool of host or managed memory");
  REQUIRE(device_check(properties->location.id) == CUDA_SUCCESS);
  return ANSWER(pool, create(properties->location.id));
}

AfterInit sim_cuMemPoolDestroy(CUmemoryPool pool) {
  TRY(check(pool));
  REQUIRE(pool != default_pools[pool->device]);
  if (pool == chosen_pools[pool->device]) chosen_pools[pool->device] = NULL;
  pool->destroyed = true;
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemPoolTrimTo(CUmemoryPool pool, size_t keep) {
  (void)keep;
  return check(pool);
}

AfterInit sim_cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
  TRY(check(pool));
  REQUIRE(attribute > 0 && attribute < COUNT_OF(pool->attributes));
  return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
             ? ANSWER((int *)value, pool->attributes[attribute])
             : ANSWER((uint64_t *)value, pool->attributes[attribute]);
}

AfterInit sim_cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
  TRY(check(pool));
  REQUIRE(value && attribute > 0 && attribute < COUNT_OF(pool->attributes));
  REQUIRE(attribute != CU_MEMPOOL_ATTR_USED_MEM_CURRENT &&
          attribute != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  pool->attributes[attribute] =
      attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? *(unsigned *)value : *(uint64_t *)value;
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *list, size_t count) {
  TRY(check(pool));
  REQUIRE(list || count == 0);
  for (size_t i = 0; i < count; i++) {
    TRY(device_check(list[i].location.id));
    pool->access[list[i].location.id] = list[i].flags;
  }
  return CUDA_SUCCESS;
}

AfterInit sim_cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool pool, CUmemLocation *from) {
  TRY(check(pool));
  REQUIRE(from);
  TRY(device_check(from->id));
  return ANSWER(flags, pool->access[from->id]);
}

static Status capture_allocation(CUdeviceptr *address, size_t size, CUstream stream) {
  Work work;
  TRY(work_reserve_allocation(size, &work));
  *address = work.allocation->base;
  Status result = stream_submit(stream, &work);
  work_release(&work);
  return result;
}

InContext sim_cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                      CUstream stream) {
  TRY(check(pool));
  TRY(stream_resolve_for_work(&stream));
  TRY(ANSWER(address, 0));
  if (size == 0) return CUDA_SUCCESS;
  if (stream->capture) return capture_allocation(address, size, stream);
  TRY(capture_forbid_unsafe_call());
  Allocation *allocation;
  TRY(memory_allocate(MEMORY_POOLED, size, pool->device, NULL, &allocation));
  allocation->source = pool;
  set_used(pool, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] + size);
  *address = allocation->base;
  return CUDA_SUCCESS;
}

InContext sim_cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream) {
  CUmemoryPool pool;
  TRY(stream_resolve(&stream));
  TRY(sim_cuDeviceGetMemPool(&pool, stream->context->device));
  return sim_cuMemAllocFromPoolAsync(address, size, pool, stream);
}

InContext sim_cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  TRY(stream_resolve_for_work(&stream));
  if (!address) return CUDA_SUCCESS;
  if (stream->capture)
    return stream_submit(stream, &(Work){CU_GRAPH_NODE_TYPE_MEM_FREE, .freed = address});
  Allocation *allocation = memory_find(address);
  REQUIRE(allocation && allocation->base == address);
  if (allocation->kind == MEMORY_MANAGED) return CUDA_ERROR_NOT_SUPPORTED;
  REQUIRE(allocation->kind <= MEMORY_GRAPH);
  memory_free(allocation);
  return CUDA_SUCCESS;
}
