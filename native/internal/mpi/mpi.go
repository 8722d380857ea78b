// Package mpi is the MPI transport of the collectives, through a C shim whose
// source it embeds. All calls must come from one locked OS thread.
package mpi

// #include "calls.h"
import "C"

import (
	"embed"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/collectives"
	"gatehouse/native/internal/dl"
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

// Rank is this process's number, from 0.
func (w World) Rank() int { return w.rank }

// Ranks counts the processes.
func (w World) Ranks() int { return w.ranks }

// Allocate reserves memory outside Go's heap.
func (World) Allocate(bytes int) (collectives.Buffer, error) {
	if address := C.allocate(C.size_t(bytes)); address != 0 {
		return collectives.Buffer(address), nil
	}
	return 0, bench.ErrOutOfMemory
}

func elements(buffer collectives.Buffer) *C.float { return C.elements(C.uintptr_t(buffer)) }

// Free releases what Allocate returned.
func (World) Free(buffer collectives.Buffer) { C.free(unsafe.Pointer(elements(buffer))) }

// Upload copies into a buffer.
func (World) Upload(to collectives.Buffer, from []float32) error {
	copy(unsafe.Slice((*float32)(elements(to)), len(from)), from)
	return nil
}

// Download copies out of a buffer.
func (World) Download(to []float32, from collectives.Buffer) error {
	copy(to, unsafe.Slice((*float32)(elements(from)), len(to)))
	return nil
}

// AllReduce sums over the ranks, that many times.
func (w World) AllReduce(send, receive collectives.Buffer, count, times int) error {
	return check(C.all_reduce(w.api, elements(send), elements(receive), C.int(count), C.int(times)))
}
