// Open MPI installs its crash handler in MPI_Init, here after CUDA has started.
#include "support.h"

#include <mpi.h>

void device_access_in_second_rank(void) {
  int rank;
  use_device(0);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) *(volatile char *)allocate() = 1;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
