// The C interface between gatehouse and the shim that it compiles with a
// runner's mpicc. MPI's own types differ from one implementation to the next.
#ifndef GATEHOUSE_MPI_API_H
#define GATEHOUSE_MPI_API_H

#include <stddef.h>
#include <stdint.h>

// In the order of collectives.Collective.
enum { GH_ALL_REDUCE, GH_ALL_GATHER, GH_REDUCE_SCATTER, GH_BROADCAST, GH_REDUCE, GH_ALL_TO_ALL, GH_SEND_RECEIVE };

// A collectives.Call.
typedef struct {
  int collective, type, root, in_place, count, times, slots;
  size_t stride, element_bytes;
  uintptr_t send, receive;
} gh_mpi_call;

// Calls that can fail return NULL, or MPI's description of the error.
typedef struct {
  const char *(*join)(int *rank, int *ranks);
  const char *(*version)(void);
  const char *(*perform)(gh_mpi_call call);
  const char *(*leave)(void);
} gh_mpi_api;

extern __attribute__((visibility("default"))) const gh_mpi_api gh_mpi;

#endif
