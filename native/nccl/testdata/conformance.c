// Compiles only if declarations.h agrees with the real cuda.h and nccl.h.
#define GH_REAL_HEADERS
#include "../declarations.h"

#define SAME(ours, theirs) _Static_assert(__builtin_types_compatible_p(ours, theirs), #theirs);
#define EQUAL(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs);

#define SAME_FUNCTION(result, symbol, parameters) SAME(result parameters, __typeof__(symbol))
GH_FUNCTIONS(SAME_FUNCTION)
GH_OPTIONAL_FUNCTIONS(SAME_FUNCTION)

SAME(unsigned int, CUresult)
SAME(unsigned int, ncclResult_t)
SAME(unsigned int, ncclDataType_t)
SAME(unsigned int, ncclRedOp_t)
SAME(int, CUdevice)
SAME(unsigned long long, CUdeviceptr)
SAME(struct CUctx_st *, CUcontext)
SAME(struct CUstream_st *, CUstream)
SAME(struct ncclComm *, ncclComm_t)

EQUAL(GH_NCCL_ID_BYTES, sizeof(ncclUniqueId))
EQUAL(1, _Alignof(ncclUniqueId))
EQUAL(0, ncclSuccess)
EQUAL(GH_NCCL_SUM, ncclSum)
EQUAL(GH_NCCL_IN_PROGRESS, ncclInProgress)
EQUAL(0, CUDA_SUCCESS)
EQUAL(GH_CUDA_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY)
EQUAL(GH_CUDA_NOT_READY, CUDA_ERROR_NOT_READY)
EQUAL(GH_CUDA_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING)

// The test defines these as the values of collectives.Type.
EQUAL(GO_int8, ncclInt8)
EQUAL(GO_uint8, ncclUint8)
EQUAL(GO_int32, ncclInt32)
EQUAL(GO_uint32, ncclUint32)
EQUAL(GO_int64, ncclInt64)
EQUAL(GO_uint64, ncclUint64)
EQUAL(GO_half, ncclFloat16)
EQUAL(GO_float, ncclFloat32)
EQUAL(GO_double, ncclFloat64)
EQUAL(GO_bfloat16, ncclBfloat16)
