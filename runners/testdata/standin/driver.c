#include "standin.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ALLOCATIONS = 8 };
static const uintptr_t device_bit = (uintptr_t)1 << 62U;

static int gpus[GPUS] = {0, 1, 2};
static _Thread_local const int *context;
static struct {
  char *start;
  size_t bytes;
} allocations[MOST_ALLOCATIONS];

int current_gpu(void) { return context != NULL ? *context : -1; }

CUstream only_stream(void) { return (CUstream)allocations; }

char *on_host(const void *device_address, size_t bytes) {
  const uintptr_t address = (uintptr_t)device_address ^ device_bit;
  for (int i = 0; i < MOST_ALLOCATIONS; i++) {
    const uintptr_t start = (uintptr_t)allocations[i].start;
    if (start != 0 && address >= start && address + bytes <= start + allocations[i].bytes) {
      return (char *)address;
    }
  }
  return NULL;
}

CUresult cuInit(unsigned int flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult cuGetErrorString(CUresult status, const char **text) {
  *text = status == CUDA_ERROR_INVALID_CONTEXT ? "invalid device context" : "invalid argument";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  *count = GPUS;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int index) {
  *device = index;
  return index < GPUS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *retained, CUdevice device) {
  *retained = (CUcontext)&gpus[device];
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext chosen) {
  context = (const int *)chosen;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) { return context != NULL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuStreamCreate(CUstream *stream, unsigned int flags) {
  *stream = only_stream();
  return flags == CU_STREAM_NON_BLOCKING ? cuCtxSynchronize() : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamQuery(CUstream stream) {
  if (stream != only_stream()) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  return work_remains() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *buffer, size_t bytes) {
  for (int i = 0; i < MOST_ALLOCATIONS && !fault("full", bytes / 100); i++) { // a batch spreads over 100 times its size
    if (allocations[i].start == NULL) {
      allocations[i].start = malloc(bytes);
      allocations[i].bytes = bytes;
      *buffer = (uintptr_t)allocations[i].start ^ device_bit;
      return cuCtxSynchronize();
    }
  }
  return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr buffer) {
  for (int i = 0; i < MOST_ALLOCATIONS; i++) {
    if ((uintptr_t)allocations[i].start == (buffer ^ device_bit)) {
      free(allocations[i].start);
      allocations[i].start = NULL;
      return CUDA_SUCCESS;
    }
  }
  return CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy(void *to, const void *from, size_t bytes) {
  if (to == NULL || from == NULL) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  memcpy(to, from, bytes);
  return cuCtxSynchronize();
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  return copy(on_host((void *)to, bytes), from, bytes);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  return copy(to, on_host((void *)from, bytes), bytes);
}
