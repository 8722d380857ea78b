// Stands in for both libcuda.so.1 and libnccl.so.2 in tests. It defines the
// functions that the real cuda.h and nccl.h declare, so the compiler holds it to
// their types and constants. Ranks are real processes, which meet in a shared
// file. As on a GPU, the host cannot follow a device pointer, and work is done
// only while the stream is awaited.
//
// STANDIN_FILE begins the shared file's name. STANDIN_FAULT says what goes wrong
// on rank 1 from 64 KiB up: wrong, idle, full, crash, freeze, stuck, stall or network.
#ifndef STANDIN_H
#define STANDIN_H

#define _GNU_SOURCE
#include <cuda.h>
#include <nccl.h>
#include <stddef.h>

enum { GPUS = 3, MOST_RANKS = 4, MOST_BYTES = 1 << 20 };

int current_gpu(void); // -1 without a context
CUstream only_stream(void);
char *on_host(const void *device_address, size_t bytes); // NULL unless all within one allocation

int fault(const char *name, size_t bytes);
int work_remains(void); // makes some progress

#endif
