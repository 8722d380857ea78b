// One NCCL rank on one GPU. A process has at most one, used from one thread.
#ifndef GATEHOUSE_NCCL_RANK_H
#define GATEHOUSE_NCCL_RANK_H

#include "declarations.h"

// Finds the functions among the open libraries. Returns NULL, or the name of one that is not there.
const char *gh_nccl_bind(void *const *libraries, size_t count);

// The rest return NULL, or a description of the error that lasts until the next call.
const char *gh_nccl_use_gpu(int index);
const char *gh_nccl_version(int *version);
const char *gh_nccl_new_id(ncclUniqueId *id);
const char *gh_nccl_join(const ncclUniqueId *id, int rank, int ranks);
const char *gh_nccl_leave(void);

const char *gh_nccl_allocate(size_t bytes, CUdeviceptr *buffer); // leaves 0 if the GPU is full
void gh_nccl_free(CUdeviceptr buffer);
const char *gh_nccl_upload(CUdeviceptr to, const float *from, size_t count);
const char *gh_nccl_download(float *to, CUdeviceptr from, size_t count);
const char *gh_nccl_all_reduce(CUdeviceptr send, CUdeviceptr receive, size_t count, int times);

#endif
