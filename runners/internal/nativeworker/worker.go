// Package nativeworker measures a suite of package native in other processes,
// under package ranks. Its agents and workers are copies of the running program,
// which RunIfRequested diverts before their main starts.
package nativeworker

import (
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"gatehouse/native"
	"gatehouse/runners/internal/ranks"
	"gatehouse/warehouse/result"
)

// The first argument of a process that is started as an agent or a worker.
const (
	agentArgument  = "--gatehouse-agent"
	workerArgument = "--gatehouse-worker"
)

const heartbeatInterval = 200 * time.Millisecond

type assignment struct {
	Plan                 native.Plan
	Only                 []result.Series // nil: all
	Index, Count, OnHost int
}

// RunIfRequested returns at once unless this process was started as an agent or
// a worker. Then it does the work and exits.
func RunIfRequested() {
	var status int
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == agentArgument:
		status, err = runAgent(os.Args[2:])
	case len(os.Args) > 1 && os.Args[1] == workerArgument:
		err = work()
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// work has its connection in place of its standard input, and exits when that closes.
func work() error {
	setTimerSlack(usualSlack)
	lines := json.NewDecoder(os.Stdin)
	var task assignment
	if err := lines.Decode(&task); err != nil {
		return fmt.Errorf("read the assignment: %w", err)
	}
	replies := make(chan ranks.Reply, 1)
	go func() {
		for {
			var reply ranks.Reply
			if lines.Decode(&reply) != nil {
				os.Exit(1)
			}
			replies <- reply
		}
	}()

	record := &recorder{rank: task.Index, only: task.Only, messages: json.NewEncoder(os.Stdin), replies: replies}
	self := native.Worker{Index: task.Index, Count: task.Count, OnHost: task.OnHost, Share: record.share}
	if task.Plan.Group.RankTimeout > 0 {
		self.Advance = startHeartbeat(record)
	}
	if err := native.Run(task.Plan, self, record); err != nil {
		return err
	}
	if record.lost != nil || task.Plan.MPIExec == "" {
		return record.lost
	}
	native.ExitMPI()
	return nil
}

// startHeartbeat reports the worker's position from another thread, which goes
// on while the measuring one is stuck in a library.
func startHeartbeat(record *recorder) (advance func(doing string)) {
	var current atomic.Pointer[ranks.Position]
	current.Store(&ranks.Position{Doing: "its start"})
	go func() {
		for first := true; ; first = false {
			_ = record.send(ranks.Message{Position: current.Load(), Ready: first})
			time.Sleep(heartbeatInterval)
		}
	}()
	return func(doing string) { current.Store(&ranks.Position{Count: current.Load().Count + 1, Doing: doing}) }
}
