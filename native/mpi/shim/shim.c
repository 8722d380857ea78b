// Implements api.h.
#define _GNU_SOURCE
#include "api.h"

#include <mpi.h>
#include <sched.h>
#include <string.h>

static int own_rank, rank_count;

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
    own_rank = *rank;
    rank_count = *ranks;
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

// In the order of collectives.Type. MPI has no 16-bit floats, which it can therefore move but not sum.
static MPI_Datatype datatype(int type) {
  const MPI_Datatype types[] = {MPI_INT8_T,   MPI_UINT8_T,  MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T,
                                MPI_UINT64_T, MPI_UINT16_T, MPI_FLOAT,   MPI_DOUBLE,   MPI_UINT16_T};
  return types[type];
}

static int perform_once(const gh_mpi_call *call, MPI_Datatype type, const void *send, void *receive) {
  const void *source = call->in_place ? MPI_IN_PLACE : send;
  const int count = call->count, is_root = own_rank == call->root;
  const int next = (own_rank + 1) % rank_count, previous = (own_rank + rank_count - 1) % rank_count;
  MPI_Comm world = MPI_COMM_WORLD;
  switch (call->collective) {
  case GH_ALL_REDUCE:
    return MPI_Allreduce(source, receive, count, type, MPI_SUM, world);
  case GH_ALL_GATHER:
    return MPI_Allgather(source, count, type, receive, count, type, world);
  case GH_REDUCE_SCATTER:
    return MPI_Reduce_scatter_block(source, receive, count, type, MPI_SUM, world);
  case GH_BROADCAST:
    // MPI broadcasts in place only. Out of place, the root copies, as it does in NCCL.
    if (is_root && !call->in_place) {
      memcpy(receive, send, (size_t)count * call->element_bytes);
    }
    return MPI_Bcast(receive, count, type, call->root, world);
  case GH_REDUCE:
    return MPI_Reduce(is_root ? source : send, is_root ? receive : NULL, count, type, MPI_SUM, call->root, world);
  case GH_ALL_TO_ALL:
    return MPI_Alltoall(source, count, type, receive, count, type, world);
  case GH_SEND_RECEIVE:
    if (call->in_place) {
      return MPI_Sendrecv_replace(receive, count, type, next, 0, previous, 0, world, MPI_STATUS_IGNORE);
    }
    return MPI_Sendrecv(send, count, type, next, 0, receive, count, type, previous, 0, world, MPI_STATUS_IGNORE);
  default:
    return MPI_ERR_ARG;
  }
}

static const char *perform(gh_mpi_call call) {
  MPI_Datatype type = datatype(call.type);
  int status = MPI_SUCCESS;
  for (int i = 0; i < call.times && status == MPI_SUCCESS; i++) {
    const size_t shift = (size_t)(i % call.slots) * call.stride;
    status = perform_once(&call, type, (const void *)(call.send + shift), (void *)(call.receive + shift));
  }
  return describe(status);
}

static const char *leave(void) { return MPI_Finalize() == MPI_SUCCESS ? NULL : "MPI_Finalize failed"; }

const gh_mpi_api gh_mpi = {.join = join, .version = version, .perform = perform, .leave = leave};
