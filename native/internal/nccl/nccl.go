// Package nccl is the NCCL transport of the collectives: one process per GPU,
// with NCCL and CUDA's driver opened at run time. It needs no MPI. All calls
// must come from one locked OS thread.
package nccl

/*
#cgo linux LDFLAGS: -ldl
#include "rank.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/collectives"
	"gatehouse/native/internal/dl"
)

// Communicator is one rank, on the GPU of the same number. It is a
// collectives.Transport over that GPU's memory.
type Communicator struct{ rank, ranks, version int }

// Join loads CUDA's driver and NCCL, and waits for the other ranks, which it
// meets in a folder that they share.
func Join(rank, ranks int, folder string, paths ...string) (Communicator, error) {
	libraries, err := dl.Open(paths...)
	if err != nil {
		return Communicator{}, err
	}
	if missing := C.gh_nccl_bind(unsafe.SliceData(libraries), C.size_t(len(libraries))); missing != nil {
		return Communicator{}, fmt.Errorf("NCCL or the CUDA driver lacks %s: install a newer version", C.GoString(missing))
	}
	c := Communicator{rank: rank, ranks: ranks}
	var version C.int
	if err := c.check(C.gh_nccl_version(&version)); err != nil {
		return c, err
	}
	c.version = int(version)
	if err := c.check(C.gh_nccl_use_gpu(C.int(rank))); err != nil {
		return c, err
	}
	var id C.ncclUniqueId
	if err := c.agreeOnID(&id, filepath.Join(folder, "nccl-id")); err != nil {
		return c, err
	}
	return c, c.check(C.gh_nccl_join(&id, C.int(rank), C.int(ranks)))
}

// agreeOnID has rank 0 publish an id. If it never does, whoever started the
// ranks ends them.
func (c Communicator) agreeOnID(id *C.ncclUniqueId, path string) error {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(id)), C.GH_NCCL_ID_BYTES)
	if c.rank == 0 {
		if err := c.check(C.gh_nccl_new_id(id)); err != nil {
			return err
		}
		if err := os.WriteFile(path+".new", bytes, 0o600); err != nil {
			return err
		}
		return os.Rename(path+".new", path)
	}
	for {
		published, err := os.ReadFile(path)
		if !errors.Is(err, fs.ErrNotExist) {
			copy(bytes, published)
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (c Communicator) check(description *C.char) error {
	if description == nil {
		return nil
	}
	return fmt.Errorf("rank %d: %s", c.rank, C.GoString(description))
}

// Version is NCCL's release, such as "2.27.5".
func (c Communicator) Version() string {
	major := 10000
	if c.version < 10000 { // up to 2.8
		major = 1000
	}
	return fmt.Sprintf("%d.%d.%d", c.version/major, c.version%major/100, c.version%100)
}

// Leave destroys the communicator. It waits for the GPU, so skip it after an error.
func (c Communicator) Leave() error { return c.check(C.gh_nccl_leave()) }

// Rank is this process's number, from 0.
func (c Communicator) Rank() int { return c.rank }

// Ranks counts the processes.
func (c Communicator) Ranks() int { return c.ranks }

// Allocate reserves memory on the GPU.
func (c Communicator) Allocate(bytes int) (collectives.Buffer, error) {
	var buffer C.CUdeviceptr
	err := c.check(C.gh_nccl_allocate(C.size_t(bytes), &buffer))
	if err == nil && buffer == 0 {
		err = bench.ErrOutOfMemory
	}
	return collectives.Buffer(buffer), err
}

// Free releases what Allocate returned.
func (Communicator) Free(buffer collectives.Buffer) { C.gh_nccl_free(C.CUdeviceptr(buffer)) }

// Upload copies to the GPU.
func (c Communicator) Upload(to collectives.Buffer, from []float32) error {
	return c.check(C.gh_nccl_upload(C.CUdeviceptr(to), (*C.float)(&from[0]), C.size_t(len(from))))
}

// Download copies from the GPU.
func (c Communicator) Download(to []float32, from collectives.Buffer) error {
	return c.check(C.gh_nccl_download((*C.float)(&to[0]), C.CUdeviceptr(from), C.size_t(len(to))))
}

// AllReduce enqueues that many sums over the ranks, and waits for them once.
func (c Communicator) AllReduce(send, receive collectives.Buffer, count, times int) error {
	return c.check(C.gh_nccl_all_reduce(C.CUdeviceptr(send), C.CUdeviceptr(receive), C.size_t(count), C.int(times)))
}
