package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatehouse/runners"
	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse/result"
)

// suitePrefix begins the suite and benchmark of a profile.
const suitePrefix = "profile/"

const (
	wallTime   = "wall_time"
	exitPhrase = "the command exited with status %d"
)

// record runs a command on this process's own streams, and returns its exit code
// as a shell would. An error means that it did not start.
func record(ctx context.Context, o Options) (run result.Run, exitCode int, err error) {
	name := nameOf(o.Command)
	var log stepLog
	var seconds float64
	var failure error
	run, err = runners.Observe(ctx, name, runners.Telemetry{Interval: o.Interval, AdoptOrphans: true}, o.Log, func(began time.Time) {
		log.clock = func() float64 { return time.Since(began).Seconds() }
		exitCode, failure = passThrough(o.Command, log.writer, func() { seconds = log.clock() })
	})
	if err = errors.Join(err, failure); err != nil {
		return run, exitCode, err
	}
	run.Suite, run.Host = suitePrefix+name, cmp.Or(o.Node, run.Host)
	whole := result.Result{Series: result.Series{Benchmark: run.Suite, Metric: wallTime}, Unit: "s", Value: &seconds, Span: result.Span{To: seconds}}
	if exitCode != 0 {
		whole.Outcome, whole.Message = result.Failed, fmt.Sprintf(exitPhrase, exitCode)
	}
	run.Results = []result.Result{whole}
	log.addTo(&run)
	for i := range run.Results {
		run.Results[i].Normalize()
	}
	return run, exitCode, nil
}

// nameOf is that of the program, or of the script that it is given.
func nameOf(command []string) string {
	script := slices.IndexFunc(command, func(word string) bool {
		return (strings.HasSuffix(word, ".py") || strings.HasSuffix(word, ".sh")) && !strings.ContainsAny(word, " =")
	})
	return filepath.Base(command[max(script, 0)])
}

// nodeOf is what the analysis needs of a run that record made.
func nodeOf(run result.Run) analysis.Node {
	node := analysis.Node{Name: run.Host, Time: run.Time, Environment: run.Environment, Signals: analysis.SignalsOf(run)}
	for _, r := range run.Results {
		if r.Metric == wallTime {
			node.Seconds = r.Span.To
			_, _ = fmt.Sscanf(r.Message, exitPhrase, &node.ExitCode)
		}
	}
	return node
}
