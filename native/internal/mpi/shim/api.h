// The C interface between gatehouse and the shim that it compiles with a
// runner's mpicc. MPI's own types differ from one implementation to the next.
#ifndef GATEHOUSE_MPI_API_H
#define GATEHOUSE_MPI_API_H

// Calls that can fail return NULL, or MPI's description of the error.
typedef struct {
  const char *(*join)(int *rank, int *ranks);
  const char *(*version)(void);
  const char *(*all_reduce)(const float *send, float *receive, int count, int times);
  const char *(*leave)(void);
} gh_mpi_api;

extern __attribute__((visibility("default"))) const gh_mpi_api gh_mpi;

#endif
