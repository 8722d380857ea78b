package nativeworker

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"gatehouse/native"
	"gatehouse/runners/internal/process"
	"gatehouse/runners/internal/ranks"
	"gatehouse/runners/internal/turns"
	"gatehouse/warehouse/result"
)

// Measurement carries out a plan in worker processes.
type Measurement struct {
	Plan      native.Plan
	Only      []result.Series // nil: all
	Job       process.Job     // the workers' folder, environment, time limit and log
	Forwarded []string        // the names of variables that other hosts need too
	Side      *turns.Side     // nil unless it takes turns with another
	Progress  func(done, total int, latest string)
}

// Run has a launch for each of the plan's counts of workers in turn. Results
// that were announced but not finished get the outcome of their launch, and
// the ending is that of the first launch to fail.
func (m Measurement) Run(ctx context.Context) (result.Run, process.Ending, error) {
	program, err := os.Executable()
	if err != nil {
		return result.Run{}, process.Ending{}, err
	}
	results := newResultSet(m.Progress)
	maps.Copy(results.run.Environment, m.Plan.Versions)
	overall := process.Ending{Outcome: result.OK}
	m.Job.Started, m.Job.Freezer = time.Now(), m.Side.Freezer()
	for _, count := range m.Plan.Workers {
		if !m.wants(count) {
			continue
		}
		launch := m.launch(program, count)
		launch.Finished, launch.Side, launch.Unfinished = results.finished, m.Side, results.unfinished
		end, err := ranks.Run(ctx, launch, results.add)
		results.failUnfinished(end.Ending)
		if err != nil {
			return results.run, end.Ending, err
		}
		if overall.Outcome == result.OK {
			overall = end.Ending
		}
	}
	return results.run, overall, nil
}

func (m Measurement) wants(count int) bool {
	return m.Only == nil || len(m.Plan.Workers) == 1 ||
		slices.ContainsFunc(m.Only, func(series result.Series) bool { return series.Params["ranks"] == strconv.Itoa(count) })
}

func (m Measurement) launch(program string, count int) ranks.Launch {
	group := m.Plan.Group
	l := ranks.Launch{Job: m.Job, Agent: []string{program, agentArgument}, Ranks: count, Env: m.Plan.Env,
		Hosts: group.Hosts, RemoteShell: group.Shell(), Forwarded: m.Forwarded, MPIExec: m.Plan.MPIExec,
		Timeout: group.RankTimeout, NoneBehind: "suspect a link or the library"}
	if group.RankTimeout == 0 { // only collectives have ranks
		l.Ranks, l.Unwatched = 0, true
	}
	if l.MPIExec != "" { // which reads some of the variables, and passes on all
		l.Job.Env, l.Env = slices.Concat(l.Job.Env, l.Env), nil
	}
	for index := range count {
		l.Assignments = append(l.Assignments, assignment{m.Plan, m.Only, index, count, index % (count / group.HostCount())})
	}
	return l
}
