// Stands in for both libcuda.so.1 and libnccl.so.2 in tests. Ranks are real
// processes, which sum through a shared file. As on a GPU, the host cannot
// follow a device pointer, and work is done only while the stream is awaited.
//
// STANDIN_FILE names the shared file. STANDIN_FAULT says what goes wrong on
// rank 1 from 64 KiB up: wrong, crash, hang, network or full.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GPUS = 3, MOST_ELEMENTS = 1 << 18, FAULTY_BYTES = 64 << 10 };
enum { CUDA_OUT_OF_MEMORY = 2, CUDA_NO_CONTEXT = 201, CUDA_NOT_READY = 600 };
enum { NCCL_SYSTEM_ERROR = 2, NCCL_BAD_ARGUMENT = 4, NCCL_BAD_USAGE = 5, NCCL_REMOTE_ERROR = 6 };

typedef struct {
  char path[128];
} unique_id;

static struct {
  atomic_int arrivals;
  float inputs[GPUS][MOST_ELEMENTS];
} * shared;

static int gpus[GPUS] = {0, 1, 2};
static _Thread_local const int *current_gpu;
static int my_rank, rank_count, barriers;

// Of calls made back to back only the last is carried out, which keeps tests short.
static struct {
  const float *send;
  float *receive;
  size_t count;
  int polls;
} queued;

static const uint64_t device_bit = 1ULL << 62U;
static void *on_host(uint64_t address) { return (void *)(uintptr_t)(address ^ device_bit); }

static int fault(const char *name, size_t bytes) {
  const char *wanted = getenv("STANDIN_FAULT");
  return my_rank == 1 && bytes >= FAULTY_BYTES && wanted != NULL && strcmp(wanted, name) == 0;
}

static void barrier(void) {
  barriers++;
  atomic_fetch_add(&shared->arrivals, 1);
  while (atomic_load(&shared->arrivals) < barriers * rank_count) {
    sched_yield();
  }
}

static void reduce(void) {
  const size_t bytes = queued.count * sizeof(float);
  if (fault("crash", bytes)) {
    (void)raise(SIGKILL);
  }
  memcpy(shared->inputs[my_rank], queued.send, bytes);
  barrier();
  memset(queued.receive, 0, bytes);
  for (int rank = 0; rank < rank_count; rank++) {
    for (size_t i = 0; i < queued.count; i++) {
      queued.receive[i] += shared->inputs[rank][i];
    }
  }
  if (fault("wrong", bytes)) {
    queued.receive[queued.count - 1] += 1;
  }
  barrier();
  queued.count = 0;
}

int cuInit(unsigned int flags) { return (int)flags; }

int cuGetErrorString(int status, const char **text) {
  *text = status == CUDA_NO_CONTEXT ? "invalid device context" : "other CUDA error";
  return 0;
}

int cuDeviceGetCount(int *count) {
  *count = GPUS;
  return 0;
}

int cuDeviceGet(int *device, int index) {
  *device = index;
  return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  *context = &gpus[device];
  return 0;
}

int cuCtxSetCurrent(void *context) {
  current_gpu = context;
  return 0;
}

int cuCtxSynchronize(void) { return current_gpu != NULL ? 0 : CUDA_NO_CONTEXT; }

int cuStreamCreate(void **stream, unsigned int flags) {
  (void)flags;
  *stream = &queued;
  return cuCtxSynchronize();
}

int cuStreamQuery(void *stream) {
  (void)stream;
  const size_t bytes = queued.count * sizeof(float);
  if (bytes == 0) {
    return 0;
  }
  if (queued.polls++ == 0 || fault("hang", bytes) || fault("network", bytes)) {
    return CUDA_NOT_READY;
  }
  reduce();
  return 0;
}

int cuMemAlloc_v2(uint64_t *buffer, size_t bytes) {
  if (bytes > sizeof shared->inputs[0] || fault("full", bytes)) {
    return CUDA_OUT_OF_MEMORY;
  }
  *buffer = (uintptr_t)malloc(bytes) ^ device_bit;
  return cuCtxSynchronize(); // NOLINT(clang-analyzer-unix.Malloc): the caller has it, disguised
}

int cuMemFree_v2(uint64_t buffer) {
  free(on_host(buffer));
  return 0;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) {
  memcpy(on_host(to), from, bytes);
  return cuCtxSynchronize();
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) {
  memcpy(to, on_host(from), bytes);
  return cuCtxSynchronize();
}

int ncclGetVersion(int *version) {
  *version = 22705;
  return 0;
}

const char *ncclGetErrorString(int status) {
  return status == NCCL_REMOTE_ERROR ? "remote process exited or there was a network error" : "other NCCL error";
}

int ncclGetUniqueId(unique_id *id) {
  (void)snprintf(id->path, sizeof id->path, "%s", getenv("STANDIN_FILE"));
  return 0;
}

int ncclCommInitRank(void **communicator, int ranks, unique_id id, int rank) {
  if (current_gpu == NULL || *current_gpu != rank) {
    return NCCL_BAD_USAGE;
  }
  const int file = open(id.path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || ftruncate(file, sizeof *shared) != 0) {
    return NCCL_SYSTEM_ERROR;
  }
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared == MAP_FAILED) {
    return NCCL_SYSTEM_ERROR;
  }
  *communicator = shared;
  my_rank = rank;
  rank_count = ranks;
  printf("NCCL INFO rank %d is process %d\n", rank, (int)getpid());
  (void)fflush(stdout);
  barrier();
  return 0;
}

int ncclCommGetAsyncError(void *communicator, int *status) {
  *status = fault("network", queued.count * sizeof(float)) ? NCCL_REMOTE_ERROR : 0;
  return communicator == shared ? 0 : NCCL_BAD_ARGUMENT;
}

int ncclCommDestroy(void *communicator) { return communicator == shared ? 0 : NCCL_BAD_ARGUMENT; }

int ncclAllReduce(const void *send, void *receive, size_t count, int type, int op, void *communicator, void *stream) {
  if (type != 7 || op != 0 || communicator != shared || stream != &queued) {
    return NCCL_BAD_ARGUMENT;
  }
  queued.send = on_host((uintptr_t)send);
  queued.receive = on_host((uintptr_t)receive);
  queued.count = count;
  queued.polls = 0;
  return 0;
}
