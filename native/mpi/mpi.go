// Package mpi is the MPI transport of the collectives, through a C shim whose
// source it embeds. All calls must come from one locked OS thread.
package mpi

// #include "calls.h"
import "C"

import (
	"embed"
	"errors"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"gatehouse/native/bench"
	"gatehouse/native/collectives"
	"gatehouse/native/dl"
)

// Source holds the folder "shim".
//
//go:embed shim
var Source embed.FS

// World is this process's place among those that mpiexec started. It is a
// collectives.Transport over the host's memory.
type World struct {
	api         *C.gh_mpi_api
	rank, ranks int
}

// Join loads the compiled shim and initialises MPI.
func Join(ranks int, paths ...string) (World, error) {
	libraries, err := dl.Open(paths...)
	if err != nil {
		return World{}, err
	}
	table, err := libraries.Symbol("gh_mpi")
	if err != nil {
		return World{}, err
	}
	api := (*C.gh_mpi_api)(table)
	var rank, size C.int
	if err := check(C.join(api, &rank, &size)); err != nil {
		return World{}, err
	}
	if int(size) != ranks {
		return World{}, fmt.Errorf("mpiexec started %d ranks, but this one sees %d: use an mpiexec and an mpicc of the same MPI", ranks, size)
	}
	return World{api, int(rank), ranks}, nil
}

func check(description *C.char) error {
	if description == nil {
		return nil
	}
	return errors.New("MPI: " + C.GoString(description))
}

// Version names the implementation and its release, such as "MPICH 4.2.3".
func (w World) Version() string {
	first, _, _ := strings.Cut(C.GoString(C.version(w.api)), "\n")
	first, _, _ = strings.Cut(first, ",")
	return strings.Join(strings.Fields(strings.Replace(first, "Version:", "", 1)), " ")
}

// Leave finalises MPI. It waits for the other ranks, so skip it after an error.
func (w World) Leave() error { return check(C.leave(w.api)) }

// Exit ends the process as a C program would. MPICH says goodbye to mpiexec only
// in an exit handler, which os.Exit skips, and mpiexec then kills the other ranks.
func Exit() { C.exit(0) }

// Rank is this process's number, from 0.
func (w World) Rank() int { return w.rank }

// Ranks counts the processes.
func (w World) Ranks() int { return w.ranks }

// Traits describes MPI to the driver.
func (World) Traits() collectives.Traits {
	return collectives.Traits{
		Library: "mpi", Types: []collectives.Type{collectives.Float}, Largest: 64 << 20,
		// Quick batches stay well within a time slice, so that a busy core spoils only some.
		BatchBytes: 16 << 20, QuickBatchBytes: 512 << 10,
		Unsummable: []collectives.Type{collectives.Half, collectives.BFloat16}, MostElements: math.MaxInt32,
		ExchangesInPlace: true, ScattersToStart: true,
	}
}

// Allocate reserves memory outside Go's heap.
func (World) Allocate(bytes int) (collectives.Buffer, error) {
	if address := C.allocate(C.size_t(bytes)); address != 0 {
		return collectives.Buffer(address), nil
	}
	return 0, bench.ErrOutOfMemory
}

func pointer(buffer collectives.Buffer) unsafe.Pointer { return C.pointer(C.uintptr_t(buffer)) }

// Free releases what Allocate returned.
func (World) Free(buffer collectives.Buffer) { C.free(pointer(buffer)) }

// Upload copies into a buffer.
func (World) Upload(to collectives.Buffer, from []byte) error {
	copy(unsafe.Slice((*byte)(pointer(to)), len(from)), from)
	return nil
}

// Download copies out of a buffer.
func (World) Download(to []byte, from collectives.Buffer) error {
	copy(to, unsafe.Slice((*byte)(pointer(from)), len(to)))
	return nil
}

// Start makes all of the calls within one call into C. They block.
func (w World) Start(call collectives.Call) error {
	c := C.gh_mpi_call{
		collective: C.int(call.Collective), _type: C.int(call.Type), element_bytes: C.size_t(call.Type.Bytes()), root: collectives.Root,
		send: C.uintptr_t(call.Send), receive: C.uintptr_t(call.Receive), count: C.int(call.Count),
		times: C.int(call.Times), slots: C.int(call.Slots), stride: C.size_t(call.Stride),
	}
	if call.InPlace {
		c.in_place = 1
	}
	return check(C.perform(w.api, c))
}

// Wait has nothing left to wait for.
func (World) Wait() error { return nil }
