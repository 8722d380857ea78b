// cgo cannot call through a function pointer, nor Go hold a C address as a number: both are done here.
#ifndef GATEHOUSE_MPI_CALLS_H
#define GATEHOUSE_MPI_CALLS_H

#include "shim/api.h"

#include <stdint.h>
#include <stdlib.h>

static inline const char *join(const gh_mpi_api *api, int *rank, int *ranks) { return api->join(rank, ranks); }
static inline const char *version(const gh_mpi_api *api) { return api->version(); }
static inline const char *leave(const gh_mpi_api *api) { return api->leave(); }
static inline const char *perform(const gh_mpi_api *api, gh_mpi_call call) { return api->perform(call); }

static inline void *pointer(uintptr_t address) { return (void *)address; }

// Buffers start on a page, so that their alignment is the same in every run.
static inline uintptr_t allocate(size_t bytes) {
  void *block = NULL;
  return posix_memalign(&block, 4096, bytes) == 0 ? (uintptr_t)block : 0;
}

#endif
