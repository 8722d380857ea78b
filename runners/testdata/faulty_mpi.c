// Goes before a real MPI, through its profiling interface, and makes rank 1 meet
// the fault in MPI_FAULT at its first broadcast: crash, freeze or wrong.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// MPI is loaded later than this library, and not at all by mpiexec.
#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_DEFAULT, #function))

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm world) {
  static int announced;
  int rank = 0;
  REAL(PMPI_Comm_rank)(world, &rank);
  if (!announced++) {
    (void)fprintf(stderr, "rank %d is process %d\n", rank, (int)getpid());
    REAL(PMPI_Barrier)(world);
  }
  const char *fault = getenv("MPI_FAULT");
  if (rank != 1 || fault == NULL) {
    fault = "";
  }
  if (strcmp(fault, "crash") == 0 || strcmp(fault, "freeze") == 0) {
    (void)raise(strcmp(fault, "crash") == 0 ? SIGKILL : SIGSTOP);
  }
  const int status = REAL(PMPI_Bcast)(buffer, count, type, root, world);
  if (strcmp(fault, "wrong") == 0) {
    *(char *)buffer ^= 1;
  }
  return status;
}
