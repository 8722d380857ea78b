// One NCCL rank on one GPU. A process has at most one, used from one thread.
#ifndef GATEHOUSE_NCCL_RANK_H
#define GATEHOUSE_NCCL_RANK_H

#include "declarations.h"

// In the order of collectives.Collective.
enum { GH_ALL_REDUCE, GH_ALL_GATHER, GH_REDUCE_SCATTER, GH_BROADCAST, GH_REDUCE, GH_ALL_TO_ALL, GH_SEND_RECEIVE };

// A collectives.Call. NCCL tells from the addresses whether it is in place.
typedef struct {
  int collective, root, times, slots;
  ncclDataType_t type;
  size_t count, stride, element_bytes;
  CUdeviceptr send, receive;
} gh_nccl_call;

// Finds the functions among the open libraries. Returns NULL, or the name of one that is not there.
const char *gh_nccl_bind(void *const *libraries, size_t count);

// The rest return NULL, or a description of the error that lasts until the next call.
const char *gh_nccl_use_gpu(int index, int may_share);
const char *gh_nccl_version(int *version);
const char *gh_nccl_new_id(ncclUniqueId *id);
const char *gh_nccl_join(const ncclUniqueId *id, int rank, int ranks);
const char *gh_nccl_leave(void);

const char *gh_nccl_allocate(size_t bytes, CUdeviceptr *buffer); // leaves 0 if the GPU is full
void gh_nccl_free(CUdeviceptr buffer);
const char *gh_nccl_upload(CUdeviceptr to, const void *from, size_t bytes);
const char *gh_nccl_download(void *to, CUdeviceptr from, size_t bytes);
const char *gh_nccl_enqueue(gh_nccl_call call);
const char *gh_nccl_wait(void);

#endif
