// Implements api.h.
#define _GNU_SOURCE
#include "api.h"

#include <mpi.h>
#include <sched.h>
#include <stddef.h>

static const char *describe(int status) {
  static char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  if (status == MPI_SUCCESS) {
    return NULL;
  }
  return MPI_Error_string(status, text, &length) == MPI_SUCCESS ? text : "unknown error";
}

// Ranks wait by spinning, so two on one core cost a time slice for every
// message. Where cores are scarce enough for that to happen, each rank takes its
// own. Elsewhere the scheduler knows better which cores other jobs are using.
static void take_core(int rank, int ranks) {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < ranks || CPU_COUNT(&cores) >= 2 * ranks) {
    return;
  }
  for (int core = 0, seen = 0; core < CPU_SETSIZE; core++) {
    if (CPU_ISSET(core, &cores) && seen++ != rank) {
      CPU_CLR(core, &cores);
    }
  }
  (void)sched_setaffinity(0, sizeof cores, &cores);
#else
  (void)rank;
  (void)ranks;
#endif
}

static const char *join(int *rank, int *ranks) {
  int provided = 0;
  // Go has other threads, but only this one calls MPI.
  if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) {
    return "MPI_Init_thread failed";
  }
  int status = MPI_Comm_rank(MPI_COMM_WORLD, rank);
  if (status == MPI_SUCCESS) {
    status = MPI_Comm_size(MPI_COMM_WORLD, ranks);
  }
  if (status == MPI_SUCCESS) {
    take_core(*rank, *ranks);
    status = MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  }
  return describe(status);
}

static const char *version(void) {
  static char text[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  return MPI_Get_library_version(text, &length) == MPI_SUCCESS ? text : "unknown";
}

static const char *all_reduce(const float *send, float *receive, int count, int times) {
  const void *source = send == receive ? MPI_IN_PLACE : (const void *)send;
  int status = MPI_SUCCESS;
  for (int i = 0; i < times && status == MPI_SUCCESS; i++) {
    status = MPI_Allreduce(source, receive, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
  return describe(status);
}

static const char *leave(void) { return MPI_Finalize() == MPI_SUCCESS ? NULL : "MPI_Finalize failed"; }

const gh_mpi_api gh_mpi = {.join = join, .version = version, .all_reduce = all_reduce, .leave = leave};
