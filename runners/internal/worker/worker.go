// Package worker measures a built-in suite in other processes: copies of the
// running program, which Hijack turns into workers before their main starts.
//
// Each worker has a channel to the supervisor: a socket in place of its standard
// input. The assignment comes down it, and results and signs of life go up as
// lines of JSON. Standard output would not do, since NCCL and MPI print there.
// A worker exits when its channel closes, so none outlives the supervisor.
// Beyond mpiexec or a remote shell, a keeper extends the channel.
package worker

import (
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"gatehouse/native"
	"gatehouse/warehouse/result"
)

// roleVariable is set in the processes that the supervisor starts.
const (
	roleVariable = "GATEHOUSE_WORKER"
	workerRole   = "worker"
	keeperRole   = "keeper"
)

const pulseInterval = 200 * time.Millisecond

type assignment struct {
	Plan                 native.Plan
	Only                 []result.Series // nil: all
	Index, Count, OnHost int
}

// Hijack returns at once unless this process was started as a worker or a
// keeper. Then it does the work and exits.
func Hijack() {
	var status int
	var err error
	switch os.Getenv(roleVariable) {
	case "":
		return
	case workerRole:
		err = work()
	case keeperRole:
		status, err = keep(os.Args[1:])
	default:
		err = fmt.Errorf("%s is for gatehouse's own use: unset it", roleVariable)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func work() error {
	setTimerSlack(usualSlack)
	orders := json.NewDecoder(os.Stdin)
	var task assignment
	if err := orders.Decode(&task); err != nil {
		return fmt.Errorf("read the assignment: %w", err)
	}
	shared := make(chan []byte, 1)
	go func() {
		for {
			var e entry
			if orders.Decode(&e) != nil {
				os.Exit(1)
			}
			shared <- e.Shared
		}
	}()

	record := &journal{entries: json.NewEncoder(os.Stdin), only: task.Only, follower: task.Index > 0}
	self := native.Worker{Index: task.Index, Count: task.Count, OnHost: task.OnHost}
	self.Share = func(own []byte) ([]byte, error) {
		if task.Index == 0 {
			record.write(entry{Shared: own})
		}
		return <-shared, nil
	}
	if task.Plan.Group.RankTimeout > 0 {
		self.Advance = startPulse(record)
	}
	if err := native.Run(task.Plan, self, record); err != nil {
		return err
	}
	if err := record.failure(); err != nil || task.Plan.MPIExec == "" {
		return err
	}
	native.ExitMPI()
	return nil
}

// startPulse reports the worker's position from another thread, which goes on
// while the measuring one is stuck in a library.
func startPulse(record *journal) (advance func(doing string)) {
	var current atomic.Pointer[position]
	current.Store(&position{Doing: "its start"})
	go func() {
		for ; ; time.Sleep(pulseInterval) {
			record.write(entry{Position: current.Load()})
		}
	}()
	return func(doing string) { current.Store(&position{current.Load().Step + 1, doing}) }
}
