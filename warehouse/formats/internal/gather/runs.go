// Package gather puts the figures that a tool's output holds into runs.
package gather

import (
	"fmt"

	"gatehouse/warehouse/result"
)

// Runs collects a file's results. The zero value is ready to use.
type Runs struct {
	runs     []result.Run
	setups   map[string]*Setup
	repeated *result.Series
}

// Setup takes the results that were measured on one kind of hardware, with one
// set of software. Each repeat of a series is another execution of the tool,
// so it goes into another run: runs are the replicates that the gate counts.
type Setup struct {
	all   *Runs
	about result.Run
	runs  []int // in all.runs
	seen  map[string]int
}

// On returns the setup that about describes. Its time is the first one given.
func (r *Runs) On(about result.Run) *Setup {
	key := fmt.Sprintf("%q %q %q %q", result.Testbed{Devices: about.Devices}.Name(), about.Suite, about.Commit, about.Environment)
	if r.setups[key] == nil {
		if r.setups == nil {
			r.setups = map[string]*Setup{}
		}
		r.setups[key] = &Setup{all: r, about: about, seen: map[string]int{}}
	}
	return r.setups[key]
}

// Last returns the setup of the newest run, or else one that says nothing.
func (r *Runs) Last() *Setup {
	if len(r.runs) == 0 {
		return r.On(result.Run{})
	}
	return r.On(r.runs[len(r.runs)-1])
}

// Empty reports whether no result has been added.
func (r *Runs) Empty() bool { return len(r.runs) == 0 }

// List returns the runs, and warns if some of them are repeats.
func (r *Runs) List(warn func(error)) []result.Run {
	if r.repeated != nil {
		warn(fmt.Errorf("%s is there more than once, and each repeat is a run of its own: "+
			"if they are different benchmarks, save them as separate files and give each its own --benchmark or --testbed", r.repeated))
	}
	return r.runs
}

func (s *Setup) add(res result.Result) {
	key := res.Key()
	repeat := s.seen[key]
	s.seen[key]++
	if repeat == len(s.runs) {
		s.runs, s.all.runs = append(s.runs, len(s.all.runs)), append(s.all.runs, s.about)
	}
	if repeat > 0 && s.all.repeated == nil {
		s.all.repeated = new(res.Series)
	}
	run := &s.all.runs[s.runs[repeat]]
	run.Results = append(run.Results, res)
}

// FailSuite records a failure that names no benchmark. It stands for every series of the suite that is absent.
func (s *Setup) FailSuite(suite, message string) {
	s.Case(suite, nil).Failing(message).Add(result.Result{Series: result.Series{Metric: result.SuiteMetric}})
}
