// Package worker measures a built-in suite in other processes: copies of the
// running program, which Hijack turns into workers before their main starts.
//
// Supervisor and workers share a folder. It holds the assignment, and a journal
// to which workers append each result as it comes. Standard output would not
// do, since NCCL and MPI print there, and mpiexec passes on no other pipe.
package worker

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"gatehouse/native"
	"gatehouse/warehouse/result"
)

const (
	folderVariable = "GATEHOUSE_WORKER"
	assignmentFile = "assignment.json"
	journalFile    = "journal.jsonl"
)

type assignment struct {
	Plan       native.Plan
	Only       []result.Series // nil: all
	Supervisor int             // its process id
}

// Hijack returns at once unless this process was started as a worker. Then it
// does the work and exits.
func Hijack() {
	folder := os.Getenv(folderVariable)
	if folder == "" {
		return
	}
	if err := work(folder, os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func work(folder, indexArgument string) error {
	var task assignment
	text, err := os.ReadFile(filepath.Join(folder, assignmentFile))
	if err != nil {
		return fmt.Errorf("%s is for gatehouse's own use, so unset it: %w", folderVariable, err)
	}
	if err := json.Unmarshal(text, &task); err != nil {
		return fmt.Errorf("read the assignment: %w", err)
	}
	index, err := strconv.Atoi(indexArgument)
	if err != nil {
		return fmt.Errorf("read the worker's index: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(folder, journalFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()

	go exitIfOrphaned(task.Supervisor)
	record := &journal{entries: json.NewEncoder(file), only: task.Only}
	if err := native.Run(task.Plan, native.Worker{Index: index, Dir: folder}, record); err != nil {
		return err
	}
	return record.err
}

// exitIfOrphaned covers a supervisor or launcher that is killed outright, and
// so has no chance to end its workers.
func exitIfOrphaned(supervisor int) {
	for parent := os.Getppid(); os.Getppid() == parent && syscall.Kill(supervisor, 0) == nil; {
		time.Sleep(500 * time.Millisecond)
	}
	os.Exit(1)
}
