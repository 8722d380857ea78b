// The parts of NCCL and of CUDA's driver that the transport calls. They are
// declared here so that building gatehouse needs neither. With GH_REAL_HEADERS,
// the types are the real ones, and testdata/conformance.c compares the rest.
#ifndef GATEHOUSE_NCCL_DECLARATIONS_H
#define GATEHOUSE_NCCL_DECLARATIONS_H

#include <stddef.h>

enum {
  GH_NCCL_ID_BYTES = 128,
  GH_NCCL_SUM = 0,
  GH_NCCL_IN_PROGRESS = 7,
  GH_CUDA_OUT_OF_MEMORY = 2,
  GH_CUDA_NOT_READY = 600,
  GH_CUDA_STREAM_NON_BLOCKING = 1,
};

#ifdef GH_REAL_HEADERS
#include <cuda.h>
#include <nccl.h>
#else
typedef unsigned int CUresult, ncclResult_t, ncclDataType_t, ncclRedOp_t;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct ncclComm *ncclComm_t;
typedef struct {
  char internal[GH_NCCL_ID_BYTES];
} ncclUniqueId;
#endif

// X(result, symbol, parameters)
#define GH_FUNCTIONS(X)                                                                                                \
  X(CUresult, cuInit, (unsigned int))                                                                                  \
  X(CUresult, cuGetErrorString, (CUresult, const char **))                                                             \
  X(CUresult, cuDeviceGetCount, (int *))                                                                               \
  X(CUresult, cuDeviceGet, (CUdevice *, int))                                                                          \
  X(CUresult, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                                                       \
  X(CUresult, cuCtxSetCurrent, (CUcontext))                                                                            \
  X(CUresult, cuCtxSynchronize, (void))                                                                                \
  X(CUresult, cuStreamCreate, (CUstream *, unsigned int))                                                              \
  X(CUresult, cuStreamQuery, (CUstream))                                                                               \
  X(CUresult, cuMemAlloc_v2, (CUdeviceptr *, size_t))                                                                  \
  X(CUresult, cuMemFree_v2, (CUdeviceptr))                                                                             \
  X(CUresult, cuMemcpyHtoD_v2, (CUdeviceptr, const void *, size_t))                                                    \
  X(CUresult, cuMemcpyDtoH_v2, (void *, CUdeviceptr, size_t))                                                          \
  X(ncclResult_t, ncclGetVersion, (int *))                                                                             \
  X(const char *, ncclGetErrorString, (ncclResult_t))                                                                  \
  X(ncclResult_t, ncclGetUniqueId, (ncclUniqueId *))                                                                   \
  X(ncclResult_t, ncclCommInitRank, (ncclComm_t *, int, ncclUniqueId, int))                                            \
  X(ncclResult_t, ncclCommGetAsyncError, (ncclComm_t, ncclResult_t *))                                                 \
  X(ncclResult_t, ncclCommDestroy, (ncclComm_t))                                                                       \
  X(ncclResult_t, ncclGroupStart, (void))                                                                              \
  X(ncclResult_t, ncclGroupEnd, (void))                                                                                \
  X(ncclResult_t, ncclAllReduce, (const void *, void *, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, CUstream))    \
  X(ncclResult_t, ncclAllGather, (const void *, void *, size_t, ncclDataType_t, ncclComm_t, CUstream))                 \
  X(ncclResult_t, ncclReduceScatter,                                                                                   \
    (const void *, void *, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, CUstream))                                 \
  X(ncclResult_t, ncclBroadcast, (const void *, void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream))            \
  X(ncclResult_t, ncclReduce, (const void *, void *, size_t, ncclDataType_t, ncclRedOp_t, int, ncclComm_t, CUstream))  \
  X(ncclResult_t, ncclSend, (const void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream))                         \
  X(ncclResult_t, ncclRecv, (void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream))

// These came with NCCL 2.13 and 2.28, and are used where they are found.
#define GH_OPTIONAL_FUNCTIONS(X)                                                                                       \
  X(const char *, ncclGetLastError, (ncclComm_t))                                                                      \
  X(ncclResult_t, ncclAlltoAll, (const void *, void *, size_t, ncclDataType_t, ncclComm_t, CUstream))

#endif
