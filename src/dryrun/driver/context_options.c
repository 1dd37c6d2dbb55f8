// A context's limits and preferences. Most are only remembered.
#include "dryrun/driver/context.h"
#include "dryrun/driver/log.h"

InContext sim_cuCtxGetFlags(unsigned *flags) { return ANSWER(flags, context_current()->flags); }

InContext sim_cuCtxGetLimit(size_t *value, CUlimit limit) {
  REQUIRE(limit < CU_LIMIT_MAX);
  return ANSWER(value, context_current()->limits[limit]);
}

InContext sim_cuCtxSetLimit(CUlimit limit, size_t value) {
  REQUIRE(limit < CU_LIMIT_MAX);
  if (limit == CU_LIMIT_STACK_SIZE && value >= MOST_LOCAL_BYTES)
    return log_rejection(CUDA_ERROR_INVALID_VALUE, "Requested stack size exceeds limit");
  context_current()->limits[limit] = value;
  return CUDA_SUCCESS;
}

InContext sim_cuCtxGetCacheConfig(CUfunc_cache *config) {
  return ANSWER(config, context_current()->cache_config);
}

InContext sim_cuCtxSetCacheConfig(CUfunc_cache config) {
  REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL);
  context_current()->cache_config = config;
  return CUDA_SUCCESS;
}

// Every simulated model has banks of a fixed size, and ignores the choice.
InContext sim_cuCtxGetSharedMemConfig(CUsharedconfig *config) {
  return ANSWER(config, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
}

InContext sim_cuCtxSetSharedMemConfig(CUsharedconfig config) {
  REQUIRE(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
  return CUDA_SUCCESS;
}

InContext sim_cuCtxResetPersistingL2Cache(void) { return CUDA_SUCCESS; }

InContext sim_cuCtxGetStreamPriorityRange(int *least, int *greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = GREATEST_PRIORITY;
  return CUDA_SUCCESS;
}
