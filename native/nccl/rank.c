#include "rank.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static struct {
#define GH_POINTER(result, symbol, parameters) result(*symbol) parameters;
  GH_FUNCTIONS(GH_POINTER)
  GH_OPTIONAL_FUNCTIONS(GH_POINTER)
} api;

static CUstream stream;
static ncclComm_t communicator;
static int own_rank, rank_count;
static char problem[1024];

static const char *describe(const char *function, const char *text, unsigned int status) {
  (void)snprintf(problem, sizeof problem, "%s: %s (error %u)", function, text != NULL ? text : "unknown", status);
  return problem;
}

static const char *cuda_error(const char *function, CUresult status) {
  const char *text = NULL;
  if (status == 0) {
    return NULL;
  }
  (void)api.cuGetErrorString(status, &text);
  return describe(function, text, status);
}

static const char *nccl_error(const char *function, ncclResult_t status) {
  if (status == 0) {
    return NULL;
  }
  const size_t used = strlen(describe(function, api.ncclGetErrorString(status), status));
  const char *detail = api.ncclGetLastError != NULL ? api.ncclGetLastError(communicator) : NULL;
  if (detail != NULL && *detail != '\0') {
    (void)snprintf(problem + used, sizeof problem - used, ": %s", detail);
  }
  return problem;
}

// Calls a function, and returns from the caller if it fails.
#define TRY(library, function, ...)                                                                                    \
  do {                                                                                                                 \
    if (library##_error(#function, api.function(__VA_ARGS__)) != NULL) {                                               \
      return problem;                                                                                                  \
    }                                                                                                                  \
  } while (0)

static void *find(void *const *libraries, size_t count, const char *symbol) {
  void *address = NULL;
  for (size_t i = 0; i < count && address == NULL; i++) {
    address = dlsym(libraries[i], symbol);
  }
  return address;
}

const char *gh_nccl_bind(void *const *libraries, size_t count) {
#define GH_BIND(result, symbol, parameters) api.symbol = (result(*) parameters)find(libraries, count, #symbol);
#define GH_REQUIRE(result, symbol, parameters)                                                                         \
  if (api.symbol == NULL) {                                                                                            \
    return #symbol;                                                                                                    \
  }
  GH_FUNCTIONS(GH_BIND)
  GH_OPTIONAL_FUNCTIONS(GH_BIND)
  GH_FUNCTIONS(GH_REQUIRE)
  return NULL;
}

// NCCL carries a CUDA runtime of its own, which takes the GPU whose primary context is current.
const char *gh_nccl_use_gpu(int index, int may_share) {
  int count = 0;
  CUdevice device = 0;
  CUcontext context = NULL;
  TRY(cuda, cuInit, 0);
  TRY(cuda, cuDeviceGetCount, &count);
  if (count == 0 || (index >= count && !may_share)) {
    (void)snprintf(problem, sizeof problem, "CUDA sees %d GPUs, and each rank needs its own: lower ranks", count);
    return problem;
  }
  TRY(cuda, cuDeviceGet, &device, index % count);
  TRY(cuda, cuDevicePrimaryCtxRetain, &context, device);
  TRY(cuda, cuCtxSetCurrent, context);
  TRY(cuda, cuStreamCreate, &stream, GH_CUDA_STREAM_NON_BLOCKING);
  return NULL;
}

const char *gh_nccl_version(int *version) { return nccl_error("ncclGetVersion", api.ncclGetVersion(version)); }

const char *gh_nccl_new_id(ncclUniqueId *id) { return nccl_error("ncclGetUniqueId", api.ncclGetUniqueId(id)); }

const char *gh_nccl_join(const ncclUniqueId *id, int rank, int ranks) {
  own_rank = rank;
  rank_count = ranks;
  return nccl_error("ncclCommInitRank", api.ncclCommInitRank(&communicator, ranks, *id, rank));
}

const char *gh_nccl_leave(void) { return nccl_error("ncclCommDestroy", api.ncclCommDestroy(communicator)); }

const char *gh_nccl_allocate(size_t bytes, CUdeviceptr *buffer) {
  const CUresult status = api.cuMemAlloc_v2(buffer, bytes);
  if (status == GH_CUDA_OUT_OF_MEMORY) {
    *buffer = 0;
    return NULL;
  }
  return cuda_error("cuMemAlloc_v2", status);
}

void gh_nccl_free(CUdeviceptr buffer) {
  // Freeing waits for the GPU, which never finishes a collective that has failed.
  if (api.cuStreamQuery(stream) == 0) {
    (void)api.cuMemFree_v2(buffer);
  }
}

const char *gh_nccl_upload(CUdeviceptr to, const void *from, size_t bytes) {
  TRY(cuda, cuMemcpyHtoD_v2, to, from, bytes);
  // The copy may return before the data has reached the GPU.
  return cuda_error("cuCtxSynchronize", api.cuCtxSynchronize());
}

const char *gh_nccl_download(void *to, CUdeviceptr from, size_t bytes) {
  return cuda_error("cuMemcpyDtoH_v2", api.cuMemcpyDtoH_v2(to, from, bytes));
}

// Sends and receives go in one group, since each would otherwise wait for its counterpart.
static const char *exchange(const gh_nccl_call *call, const char *send, char *receive) {
  const int with_all = call->collective == GH_ALL_TO_ALL;
  TRY(nccl, ncclGroupStart);
  for (int i = 0; i < (with_all ? rank_count : 1); i++) {
    const size_t offset = (size_t)i * call->count * call->element_bytes;
    const int to = with_all ? i : (own_rank + 1) % rank_count;
    const int from = with_all ? i : (own_rank + rank_count - 1) % rank_count;
    TRY(nccl, ncclSend, send + offset, call->count, call->type, to, communicator, stream);
    TRY(nccl, ncclRecv, receive + offset, call->count, call->type, from, communicator, stream);
  }
  TRY(nccl, ncclGroupEnd);
  return NULL;
}

static const char *enqueue_once(const gh_nccl_call *call, const void *send, void *receive) {
  const size_t count = call->count;
  const ncclDataType_t type = call->type;
  switch (call->collective) {
  case GH_ALL_REDUCE:
    TRY(nccl, ncclAllReduce, send, receive, count, type, GH_NCCL_SUM, communicator, stream);
    return NULL;
  case GH_ALL_GATHER:
    TRY(nccl, ncclAllGather, send, receive, count, type, communicator, stream);
    return NULL;
  case GH_REDUCE_SCATTER:
    TRY(nccl, ncclReduceScatter, send, receive, count, type, GH_NCCL_SUM, communicator, stream);
    return NULL;
  case GH_BROADCAST:
    TRY(nccl, ncclBroadcast, send, receive, count, type, call->root, communicator, stream);
    return NULL;
  case GH_REDUCE:
    TRY(nccl, ncclReduce, send, receive, count, type, GH_NCCL_SUM, call->root, communicator, stream);
    return NULL;
  default:
    if (call->collective == GH_ALL_TO_ALL && api.ncclAlltoAll != NULL) {
      TRY(nccl, ncclAlltoAll, send, receive, count, type, communicator, stream);
      return NULL;
    }
    return exchange(call, send, receive);
  }
}

const char *gh_nccl_enqueue(gh_nccl_call call) {
  const char *error = NULL;
  for (int i = 0; i < call.times && error == NULL; i++) {
    const size_t shift = (size_t)(i % call.slots) * call.stride;
    error =
        enqueue_once(&call, (const void *)(uintptr_t)(call.send + shift), (void *)(uintptr_t)(call.receive + shift));
  }
  return error;
}

// Polls, because after a network fault a blocking wait would never return.
const char *gh_nccl_wait(void) {
  CUresult status = 0;
  while ((status = api.cuStreamQuery(stream)) == GH_CUDA_NOT_READY) {
    ncclResult_t fault = 0;
    TRY(nccl, ncclCommGetAsyncError, communicator, &fault);
    if (fault != 0 && fault != GH_NCCL_IN_PROGRESS) {
      return nccl_error("NCCL", fault);
    }
    (void)sched_yield(); // NCCL's proxy threads may need this core
  }
  return cuda_error("cuStreamQuery", status);
}
