// Package profile records telemetry around any command, and shows what package analysis finds in it.
package profile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatehouse/cmd/internal/profile/analysis"
	"gatehouse/internal/text"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// Options say what to profile.
type Options struct {
	Command  []string
	Node     string // empty: the host's name
	Interval time.Duration
	Log      io.Writer
}

// Prefix begins the suite and benchmark of a profile.
const Prefix = "profile/"

const (
	wallTime   = "wall_time"
	exitPhrase = "the command exited with status %d"
)

// Record runs a command on this process's own streams, and returns its exit code
// as a shell would. An error means that it did not start.
func Record(ctx context.Context, o Options) (run result.Run, exitCode int, err error) {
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
	run.Suite, run.Host = Prefix+name, cmp.Or(o.Node, run.Host)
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

// JobID is the id that a scheduler or launcher gave to all of a job's nodes, or "".
func JobID() string {
	for _, name := range []string{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "TORCHELASTIC_RUN_ID"} {
		if id := os.Getenv(name); id != "" && id != "none" {
			return id
		}
	}
	return ""
}

// NodeOf is what the analysis needs of a run that Record made.
func NodeOf(run result.Run) analysis.Node {
	node := analysis.Node{Name: run.Host, Time: run.Time, Environment: run.Environment, Signals: analysis.SignalsOf(run)}
	for _, r := range run.Results {
		if r.Metric == wallTime {
			node.Seconds = r.Span.To
			_, _ = fmt.Sscanf(r.Message, exitPhrase, &node.ExitCode)
		}
	}
	return node
}

// Merge keeps one profile of each node: the latest, unless one made at the same time, of another rank, has the steps.
func Merge(job string, nodes []analysis.Node) analysis.Report {
	slices.SortStableFunc(nodes, func(a, b analysis.Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), b.Time.Compare(a.Time)) })
	var kept []analysis.Node
	for _, node := range nodes {
		switch last := len(kept) - 1; {
		case last < 0 || kept[last].Name != node.Name:
			kept = append(kept, node)
		case kept[last].Time.Sub(node.Time).Seconds() < node.Seconds && hasSteps(node) && !hasSteps(kept[last]):
			kept[last] = node
		}
	}
	return analysis.Analyse(job, kept)
}

func hasSteps(node analysis.Node) bool {
	return slices.ContainsFunc(node.Signals, func(s analysis.Signal) bool { return s.Source == analysis.StepSource })
}

// WriteReport writes what ReadReport reads.
func WriteReport(w io.Writer, report analysis.Report) error { return json.NewEncoder(w).Encode(report) }

const mostReportBytes = 512 << 20

// ReadReport checks as much as the analysis relies on.
func ReadReport(r io.Reader) (report analysis.Report, err error) {
	content, err := text.Read(r, mostReportBytes)
	if err != nil {
		return report, err
	}
	const advice = "give the files that `gatehouse profile --report-path` wrote"
	switch err := json.Unmarshal([]byte(content), &report); {
	case err != nil:
		return report, fmt.Errorf("it is not a whole profile (%w): %s", err, advice)
	case report.Version > analysis.Version:
		return report, errors.New("a newer gatehouse wrote it: upgrade this one")
	case report.Version < 1 || len(report.Nodes) == 0:
		return report, errors.New("it is not a profile: " + advice)
	}
	for _, node := range report.Nodes {
		if node.Name == "" || node.Time.IsZero() || node.Seconds <= 0 {
			return report, errors.New("a node lacks its name, time or seconds: " + advice)
		}
		for _, s := range node.Signals {
			if len(s.Seconds) != len(s.Values) || !slices.IsSorted(s.Seconds) {
				return report, fmt.Errorf("the times of %s on %s do not match its values: %s", s.Signal, node.Name, advice)
			}
		}
	}
	return report, nil
}
