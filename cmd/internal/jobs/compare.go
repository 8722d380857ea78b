package jobs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Compare judges one side against another. A side is a file, a stored run's
// id, or a commit with stored runs.
func (p *Project) Compare(ctx context.Context, before, after string) (*gate.Verdict, error) {
	readAfter := p.readAhead(after)
	oldRuns, err := p.side(ctx, before, p.readSource)
	if err != nil {
		return nil, err
	}
	newRuns, err := p.side(ctx, after, readAfter)
	if err != nil {
		return nil, err
	}
	for _, runs := range [][]result.Run{oldRuns, newRuns} {
		if slices.ContainsFunc(runs, func(run result.Run) bool { return run.Testbed != runs[0].Testbed }) {
			return nil, fmt.Errorf("one side has runs on several testbeds, such as %q: pick one with --testbed", runs[0].Testbed)
		}
	}
	v, err := gate.Compare(oldRuns, newRuns, p.policy(1))
	if err == nil {
		v.Baseline.Branch = before
		if _, statErr := os.Stat(p.abs(before)); statErr == nil || baselines.SameCommit(before, v.Baseline.Commit) {
			v.Baseline.Commit = ""
		}
	}
	return v, err
}

// readAhead starts to read a side that is a file. Its warnings wait for their turn.
func (p *Project) readAhead(name string) func(*source) ([]result.Run, error) {
	if info, err := os.Stat(p.abs(name)); name == "-" || err != nil || !info.Mode().IsRegular() {
		return p.readSource
	}
	var warnings bytes.Buffer
	ahead, read, done := &Project{Options: p.Options, file: p.file}, source{path: name, named: true}, make(chan struct{})
	ahead.Log = &warnings
	go func() {
		defer close(done)
		read.runs, read.err = ahead.readSource(&read)
	}()
	return func(s *source) ([]result.Run, error) {
		<-done
		_, _ = warnings.WriteTo(p.Log)
		*s = read
		return read.runs, read.err
	}
}

func (p *Project) side(ctx context.Context, name string, read func(*source) ([]result.Run, error)) (runs []result.Run, err error) {
	if info, err := os.Stat(p.abs(name)); err == nil && !info.IsDir() || name == "-" {
		sources, err := p.readSourcesWith(ctx, []string{name}, read)
		if err != nil {
			return nil, err
		}
		return sources[0].runs, nil
	}
	commit := p.repo.Commit(ctx, name)
	err = p.read(ctx, func(w *warehouse.Warehouse) error {
		catalog, err := w.Catalog(ctx)
		if err != nil {
			return err
		}
		var ids []string
		for _, run := range catalog {
			if (baselines.SameCommit(run.Commit, commit) || baselines.SameCommit(run.Commit, name)) &&
				run.Role != result.Experiment && (p.Testbed == "" || run.Testbed == p.Testbed) {
				ids = append(ids, run.ID)
			}
		}
		if id, err := findRun(catalog, name); id == name || err == nil && ids == nil {
			ids = []string{id}
		}
		runs, err = w.Runs(ctx, ids...)
		return err
	})
	if len(runs) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		err = fmt.Errorf("%q is not a file, a stored run or a commit with stored runs: `gatehouse sql \"FROM runs\"` lists the runs", name)
	}
	return runs, err
}

// findRun returns the id that is, or alone starts with, the given one.
func findRun(catalog []result.Run, start string) (string, error) {
	const shortest = 4
	var found []string
	for _, run := range catalog {
		if run.ID == start {
			return start, nil
		}
		if len(start) >= shortest && strings.HasPrefix(run.ID, start) {
			found = append(found, run.ID)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%d runs have an id that starts with %q: `gatehouse sql \"FROM runs\"` lists them", len(found), start)
	}
	return found[0], nil
}
