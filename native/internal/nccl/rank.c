#include "rank.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>

static struct {
#define GH_POINTER(result, symbol, parameters) result(*symbol) parameters;
  GH_FUNCTIONS(GH_POINTER)
} api;

static CUstream stream;
static ncclComm_t communicator;
static char problem[512];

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
  return status == 0 ? NULL : describe(function, api.ncclGetErrorString(status), status);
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
#define GH_BIND(result, symbol, parameters)                                                                            \
  api.symbol = (result(*) parameters)find(libraries, count, #symbol);                                                  \
  if (api.symbol == NULL) {                                                                                            \
    return #symbol;                                                                                                    \
  }
  GH_FUNCTIONS(GH_BIND)
  return NULL;
}

// NCCL carries a CUDA runtime of its own, which takes the GPU whose primary context is current.
const char *gh_nccl_use_gpu(int index) {
  int count = 0;
  CUdevice device = 0;
  CUcontext context = NULL;
  TRY(cuda, cuInit, 0);
  TRY(cuda, cuDeviceGetCount, &count);
  if (index >= count) {
    (void)snprintf(problem, sizeof problem, "CUDA sees %d GPUs, and each rank needs its own: lower ranks", count);
    return problem;
  }
  TRY(cuda, cuDeviceGet, &device, index);
  TRY(cuda, cuDevicePrimaryCtxRetain, &context, device);
  TRY(cuda, cuCtxSetCurrent, context);
  TRY(cuda, cuStreamCreate, &stream, GH_CUDA_STREAM_NON_BLOCKING);
  return NULL;
}

const char *gh_nccl_version(int *version) { return nccl_error("ncclGetVersion", api.ncclGetVersion(version)); }

const char *gh_nccl_new_id(ncclUniqueId *id) { return nccl_error("ncclGetUniqueId", api.ncclGetUniqueId(id)); }

const char *gh_nccl_join(const ncclUniqueId *id, int rank, int ranks) {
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

const char *gh_nccl_upload(CUdeviceptr to, const float *from, size_t count) {
  TRY(cuda, cuMemcpyHtoD_v2, to, from, count * sizeof *from);
  // The copy may return before the data has reached the GPU.
  return cuda_error("cuCtxSynchronize", api.cuCtxSynchronize());
}

const char *gh_nccl_download(float *to, CUdeviceptr from, size_t count) {
  return cuda_error("cuMemcpyDtoH_v2", api.cuMemcpyDtoH_v2(to, from, count * sizeof *to));
}

// Polls, because after a network fault a blocking wait would never return.
static const char *await_stream(void) {
  CUresult status = 0;
  while ((status = api.cuStreamQuery(stream)) == GH_CUDA_NOT_READY) {
    ncclResult_t fault = 0;
    TRY(nccl, ncclCommGetAsyncError, communicator, &fault);
    if (fault != 0 && fault != GH_NCCL_IN_PROGRESS) {
      return nccl_error("ncclAllReduce", fault);
    }
    (void)sched_yield(); // NCCL's proxy threads may need this core
  }
  return cuda_error("cuStreamQuery", status);
}

const char *gh_nccl_all_reduce(CUdeviceptr send, CUdeviceptr receive, size_t count, int times) {
  for (int i = 0; i < times; i++) {
    TRY(nccl, ncclAllReduce, (const void *)(uintptr_t)send, (void *)(uintptr_t)receive, count, GH_NCCL_FLOAT32,
        GH_NCCL_SUM, communicator, stream);
  }
  return await_stream();
}
