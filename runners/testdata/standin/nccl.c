#include "elements.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FAULTY_BYTES = 64 << 10, EVERYONE = -1 };

static struct ncclComm {
  atomic_int arrivals;
  char mail[MOST_RANKS][MOST_RANKS][MOST_BYTES]; // by sender, then by receiver
} * shared;

static int own_rank, rank_count, barriers, grouping;

// Every call comes down to a message to some ranks, and one from some ranks.
// Of calls made back to back only the last is carried out, which keeps tests short.
static struct work {
  const char *to[MOST_RANKS];
  char *from[MOST_RANKS];
  char *sum; // takes the sum of the messages from all ranks
  size_t bytes;
  ncclDataType_t type;
  int polls, invalid;
} queued;

int fault(const char *name, size_t bytes) {
  const char *wanted = getenv("STANDIN_FAULT");
  return own_rank == 1 && bytes >= FAULTY_BYTES && wanted != NULL && strcmp(wanted, name) == 0;
}

static void barrier(void) {
  barriers++;
  atomic_fetch_add(&shared->arrivals, 1);
  while (atomic_load(&shared->arrivals) < barriers * rank_count) {
    usleep(20);
  }
}

static void deliver(void) {
  char *last = queued.sum;
  if (queued.sum != NULL) {
    memset(queued.sum, 0, queued.bytes);
  }
  for (int peer = 0; peer < rank_count; peer++) {
    const char *message = shared->mail[peer][own_rank];
    if (queued.from[peer] != NULL) {
      last = memcpy(queued.from[peer], message, queued.bytes);
    }
    for (size_t at = 0; queued.sum != NULL && at < queued.bytes; at += width(queued.type)) {
      add(queued.type, queued.sum + at, message + at);
    }
  }
  if (last != NULL && fault("wrong", queued.bytes)) {
    last[queued.bytes - 1] ^= 1;
  }
}

int work_remains(void) {
  if (queued.bytes == 0) {
    return 0;
  }
  if (queued.polls++ == 0 || fault("stall", queued.bytes) || fault("network", queued.bytes)) {
    usleep(20);
    return 1;
  }
  if (fault("crash", queued.bytes) || fault("freeze", queued.bytes)) {
    (void)raise(fault("crash", queued.bytes) ? SIGKILL : SIGSTOP);
  }
  for (int peer = 0; peer < rank_count; peer++) {
    if (queued.to[peer] != NULL) {
      memcpy(shared->mail[own_rank][peer], queued.to[peer], queued.bytes);
    }
  }
  barrier();
  if (!fault("idle", queued.bytes)) {
    deliver();
  }
  barrier();
  queued.bytes = 0;
  return 0;
}

static void begin(size_t count, ncclDataType_t type, ncclComm_t communicator, cudaStream_t stream) {
  if (!grouping) {
    queued = (struct work){0};
  }
  queued.bytes = count * width(type);
  queued.type = type;
  queued.invalid |= communicator != shared || stream != only_stream() || queued.bytes > MOST_BYTES;
  while (fault("stuck", queued.bytes)) {
    pause();
  }
}

static ncclResult_t status(void) { return queued.invalid ? ncclInvalidArgument : ncclSuccess; }

static char *share(const void *buffer, int index) {
  char *address = on_host((const char *)buffer + (size_t)index * queued.bytes, queued.bytes);
  queued.invalid |= address == NULL;
  return address;
}

// Buffers may overlap only as NCCL defines "in place": the part is this rank's share of the whole.
static void forbid_overlap(const char *part, const char *whole, int shares) {
  const char *own_share = whole + (shares > 1 ? (size_t)own_rank * queued.bytes : 0);
  queued.invalid |= part != own_share && part + queued.bytes > whole && part < whole + (size_t)shares * queued.bytes;
}

static ncclResult_t reduce(const void *send, void *receive, ncclRedOp_t op, int root, int shares) {
  forbid_overlap(receive, send, shares);
  queued.invalid |= op != ncclSum;
  for (int peer = 0; peer < rank_count; peer++) {
    queued.to[peer] = share(send, peer % shares);
  }
  if (root == EVERYONE || root == own_rank) {
    queued.sum = share(receive, 0);
  }
  return status();
}

ncclResult_t ncclAllReduce(const void *send, void *receive, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t communicator, cudaStream_t stream) {
  begin(count, type, communicator, stream);
  return reduce(send, receive, op, EVERYONE, 1);
}

ncclResult_t ncclReduceScatter(const void *send, void *receive, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t communicator, cudaStream_t stream) {
  begin(count, type, communicator, stream);
  return reduce(send, receive, op, EVERYONE, rank_count);
}

ncclResult_t ncclReduce(const void *send, void *receive, size_t count, ncclDataType_t type, ncclRedOp_t op, int root,
                        ncclComm_t communicator, cudaStream_t stream) {
  begin(count, type, communicator, stream);
  return reduce(send, receive, op, root, 1);
}

ncclResult_t ncclAllGather(const void *send, void *receive, size_t count, ncclDataType_t type, ncclComm_t communicator,
                           cudaStream_t stream) {
  begin(count, type, communicator, stream);
  forbid_overlap(send, receive, rank_count);
  for (int peer = 0; peer < rank_count; peer++) {
    queued.to[peer] = share(send, 0);
    queued.from[peer] = share(receive, peer);
  }
  return status();
}

ncclResult_t ncclBroadcast(const void *send, void *receive, size_t count, ncclDataType_t type, int root,
                           ncclComm_t communicator, cudaStream_t stream) {
  begin(count, type, communicator, stream);
  forbid_overlap(send, receive, 1);
  for (int peer = 0; peer < rank_count && own_rank == root; peer++) {
    queued.to[peer] = share(send, 0);
  }
  queued.from[root] = share(receive, 0);
  return status();
}

#ifndef BEFORE_ALL_TO_ALL
ncclResult_t ncclAlltoAll(const void *send, void *receive, size_t count, ncclDataType_t type, ncclComm_t communicator,
                          cudaStream_t stream) {
  begin(count, type, communicator, stream);
  queued.invalid |= send == receive;
  for (int peer = 0; peer < rank_count; peer++) {
    queued.to[peer] = share(send, peer);
    queued.from[peer] = share(receive, peer);
  }
  return status();
}

const char *ncclGetLastError(ncclComm_t communicator) { return communicator == shared ? "the peer hung up" : ""; }
#endif

ncclResult_t ncclSend(const void *send, size_t count, ncclDataType_t type, int peer, ncclComm_t communicator,
                      cudaStream_t stream) {
  begin(count, type, communicator, stream);
  queued.to[peer] = share(send, 0);
  return grouping ? status() : ncclInvalidUsage; // the real one would deadlock
}

ncclResult_t ncclRecv(void *receive, size_t count, ncclDataType_t type, int peer, ncclComm_t communicator,
                      cudaStream_t stream) {
  begin(count, type, communicator, stream);
  queued.from[peer] = share(receive, 0);
  return grouping ? status() : ncclInvalidUsage;
}

ncclResult_t ncclGroupStart(void) {
  queued = (struct work){0};
  return grouping++ == 0 ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclGroupEnd(void) { return --grouping == 0 ? ncclSuccess : ncclInvalidUsage; }

ncclResult_t ncclGetVersion(int *version) {
  *version = NCCL_VERSION(2, 27, 5);
  return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
  return result == ncclRemoteError ? "remote process exited or there was a network error" : "invalid call";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  (void)snprintf(id->internal, sizeof id->internal, "%d", (int)getpid());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *communicator, int ranks, ncclUniqueId id, int rank) {
  char path[4096];
  if (current_gpu() < 0 || ranks > MOST_RANKS) {
    return ncclInvalidUsage;
  }
  (void)snprintf(path, sizeof path, "%s-%s", getenv("STANDIN_FILE"), id.internal);
  const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || ftruncate(file, sizeof *shared) != 0) {
    return ncclSystemError;
  }
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared == MAP_FAILED) {
    return ncclSystemError;
  }
  *communicator = shared;
  own_rank = rank;
  rank_count = ranks;
  printf("NCCL INFO rank %d on GPU %d is process %d\n", rank, current_gpu(), (int)getpid());
  (void)fflush(stdout);
  barrier();
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *result) {
  *result = fault("network", queued.bytes) ? ncclRemoteError : ncclSuccess;
  return communicator == shared ? ncclSuccess : ncclInvalidArgument;
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
  return communicator == shared ? ncclSuccess : ncclInvalidArgument;
}
