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
	"math"
	"strings"
	"unsafe"

	"gatehouse/native/bench"
	"gatehouse/native/collectives"
	"gatehouse/native/dl"
)

// Communicator is one rank. It is a collectives.Transport over its GPU's memory.
type Communicator struct{ rank, ranks, version int }

// Member is a rank's place in its group, and its means of reaching the others
// before there is a communicator.
type Member struct {
	Rank, Ranks int
	GPU         int
	SharesGPU   bool                         // GPU may exceed their number, and then wraps around
	Share       func([]byte) ([]byte, error) // returns what rank 0 passed
	Advance     func(doing string)
}

// Join loads CUDA's driver and NCCL, and waits for the other ranks.
func Join(m Member, paths ...string) (Communicator, error) {
	c := Communicator{rank: m.Rank, ranks: m.Ranks}
	m.Advance("the opening of its GPU")
	var id C.ncclUniqueId
	err := c.open(m, paths)
	if err == nil && m.Rank == 0 {
		err = check(C.gh_nccl_new_id(&id))
	}
	if err != nil {
		return c, err
	}
	m.Advance("ncclCommInitRank")
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&id)), C.GH_NCCL_ID_BYTES)
	shared, err := m.Share(bytes)
	if err != nil {
		return c, err
	}
	copy(bytes, shared)
	return c, check(C.gh_nccl_join(&id, C.int(m.Rank), C.int(m.Ranks)))
}

func (c *Communicator) open(m Member, paths []string) error {
	libraries, err := dl.Open(paths...)
	if err != nil {
		return err
	}
	if missing := C.gh_nccl_bind(unsafe.SliceData(libraries), C.size_t(len(libraries))); missing != nil {
		return fmt.Errorf("NCCL or the CUDA driver lacks %s: install a newer version", C.GoString(missing))
	}
	var version, mayShare C.int
	if err := check(C.gh_nccl_version(&version)); err != nil {
		return err
	}
	c.version = int(version)
	if m.SharesGPU {
		mayShare = 1
	}
	return check(C.gh_nccl_use_gpu(C.int(m.GPU), mayShare))
}

func check(description *C.char) error {
	if description == nil {
		return nil
	}
	return errors.New(strings.TrimSpace(C.GoString(description)))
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
func (Communicator) Leave() error { return check(C.gh_nccl_leave()) }

// Rank is this process's number, from 0.
func (c Communicator) Rank() int { return c.rank }

// Ranks counts the processes.
func (c Communicator) Ranks() int { return c.ranks }

// Traits describes NCCL to the driver.
func (Communicator) Traits() collectives.Traits {
	return collectives.Traits{
		Library: "nccl", Types: []collectives.Type{collectives.Float, collectives.BFloat16}, Largest: 1 << 30,
		BatchBytes: 1 << 30, QuickBatchBytes: 1 << 30, MostElements: math.MaxInt,
		RotateBytes: 256 << 20, // more than any GPU's L2 cache
	}
}

// Allocate reserves memory on the GPU.
func (Communicator) Allocate(bytes int) (collectives.Buffer, error) {
	var buffer C.CUdeviceptr
	err := check(C.gh_nccl_allocate(C.size_t(bytes), &buffer))
	if err == nil && buffer == 0 {
		err = bench.ErrOutOfMemory
	}
	return collectives.Buffer(buffer), err
}

// Free releases what Allocate returned.
func (Communicator) Free(buffer collectives.Buffer) { C.gh_nccl_free(C.CUdeviceptr(buffer)) }

// Upload copies to the GPU.
func (Communicator) Upload(to collectives.Buffer, from []byte) error {
	return check(C.gh_nccl_upload(C.CUdeviceptr(to), unsafe.Pointer(&from[0]), C.size_t(len(from))))
}

// Download copies from the GPU.
func (Communicator) Download(to []byte, from collectives.Buffer) error {
	return check(C.gh_nccl_download(unsafe.Pointer(&to[0]), C.CUdeviceptr(from), C.size_t(len(to))))
}

// Start enqueues all of the calls within one call into C.
func (Communicator) Start(call collectives.Call) error {
	return check(C.gh_nccl_enqueue(C.gh_nccl_call{
		collective: C.int(call.Collective), _type: C.ncclDataType_t(call.Type), element_bytes: C.size_t(call.Type.Bytes()), root: collectives.Root,
		send: C.CUdeviceptr(call.Send), receive: C.CUdeviceptr(call.Receive), count: C.size_t(call.Count),
		times: C.int(call.Times), slots: C.int(call.Slots), stride: C.size_t(call.Stride),
	}))
}

// Wait returns when the GPU has done what was enqueued, or NCCL reports a fault.
func (Communicator) Wait() error { return check(C.gh_nccl_wait()) }
