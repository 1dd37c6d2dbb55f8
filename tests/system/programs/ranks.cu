// An MPI job in which rank 2 alone hands its kernel a host pointer, and the others fail after it.
#include <cstdlib>
#include <mpi.h>

struct Field {
  int count;
  float *values;
};

__global__ void scale(Field field) { field.values[threadIdx.x] *= 2; }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Field field = {32};
  float host[32] = {};
  cudaMalloc(&field.values, sizeof host); // never freed
  cudaMemcpy(field.values, host, sizeof host, cudaMemcpyHostToDevice);
  if (rank == 2) field.values = (float *)calloc(32, sizeof(float));
  scale<<<1, 32>>>(field); // the cause
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 2) cudaSetDevice(1000); // the echo
  MPI_Finalize();
}
