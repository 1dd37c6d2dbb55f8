#include "report/origin.h"

#include "base/numbers.h"
#include "base/span.h"

#include <stdlib.h>
#include <unistd.h>

// The innermost starter comes first: torchrun and mpirun often run inside a Slurm step.
static const struct {
  const char *rank, *world_size;
} starters[] = {
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static bool number_in(const char *variable, uint32_t *number) {
  const char *value = getenv(variable);
  return value && span_number(span_trim(span_of(value)), INT32_MAX, number);
}

Origin origin_of_this_process(void) {
  Origin origin = {.pid = getpid(), .rank = NO_RANK};
  gethostname(origin.host, sizeof origin.host - 1);
  for (size_t i = 0; origin.rank == NO_RANK && i < COUNT_OF(starters); i++) {
    uint32_t rank, size;
    if (!number_in(starters[i].rank, &rank)) continue;
    origin.rank = (int)rank;
    if (number_in(starters[i].world_size, &size) && size > rank) origin.world_size = size;
  }
  return origin;
}
