// The plainest timing of a collective on floats, out of place, to hold the
// driver against. It prints the median seconds of a call for each size.
//
//   plain_mpi COLLECTIVE SAMPLES BYTES...
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP = 2, MOST_SAMPLES = 100, LOOP_BYTES = 16 << 20 };

static int rank, ranks;

static void call(const char *name, float *send, float *receive, int count) {
  MPI_Comm world = MPI_COMM_WORLD;
  if (strcmp(name, "all_reduce") == 0) {
    MPI_Allreduce(send, receive, count, MPI_FLOAT, MPI_SUM, world);
  } else if (strcmp(name, "all_gather") == 0) {
    MPI_Allgather(send, count / ranks, MPI_FLOAT, receive, count / ranks, MPI_FLOAT, world);
  } else if (strcmp(name, "reduce_scatter") == 0) {
    MPI_Reduce_scatter_block(send, receive, count / ranks, MPI_FLOAT, MPI_SUM, world);
  } else if (strcmp(name, "broadcast") == 0) { // which MPI has only in place
    MPI_Bcast(receive, count, MPI_FLOAT, 0, world);
  } else if (strcmp(name, "reduce") == 0) {
    MPI_Reduce(send, receive, count, MPI_FLOAT, MPI_SUM, 0, world);
  } else if (strcmp(name, "alltoall") == 0) {
    MPI_Alltoall(send, count / ranks, MPI_FLOAT, receive, count / ranks, MPI_FLOAT, world);
  } else {
    MPI_Sendrecv(send, count, MPI_FLOAT, (rank + 1) % ranks, 0, receive, count, MPI_FLOAT, (rank + ranks - 1) % ranks,
                 0, world, MPI_STATUS_IGNORE);
  }
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_seconds(const char *name, int samples, int bytes) {
  const int count = bytes / (int)sizeof(float), calls = bytes < LOOP_BYTES ? LOOP_BYTES / bytes : 1;
  float *send = aligned_alloc(4096, bytes), *receive = aligned_alloc(4096, bytes);
  double seconds[WARM_UP + MOST_SAMPLES];
  for (int i = 0; i < count; i++) {
    send[i] = receive[i] = 1;
  }
  for (int sample = 0; sample < WARM_UP + samples; sample++) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int i = 0; i < calls; i++) {
      call(name, send, receive, count);
    }
    seconds[sample] = (MPI_Wtime() - start) / calls / ranks;
  }
  free(send);
  free(receive);
  MPI_Allreduce(MPI_IN_PLACE, seconds, WARM_UP + samples, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  qsort(seconds + WARM_UP, samples, sizeof *seconds, ascending);
  return seconds[WARM_UP + samples / 2];
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int i = 3; i < argc; i++) {
    const double seconds = median_seconds(argv[1], atoi(argv[2]), atoi(argv[i]));
    if (rank == 0) {
      printf("%.9g\n", seconds);
    }
  }
  return MPI_Finalize();
}
