package native

import (
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gatehouse/native/bench"
)

const (
	operatorsSuite   = "operators"
	trainingSuite    = "training"
	inferenceSuite   = "inference"
	collectivesSuite = "collectives"
)

// Suites lists the built-in suites.
func Suites() []string {
	return []string{operatorsSuite, trainingSuite, inferenceSuite, collectivesSuite}
}

// Request says what to measure, and where to look for its engine.
type Request struct {
	Suite   string // one of Suites
	Quick   bool
	Device  string // "cpu", "cuda" or "cuda:N"; empty: a GPU if the engine can use one
	Choices bench.Choices
	Group   Group // of collectives

	GPUs   int       // how many the workers will see
	Python string    // the interpreter whose environment has the engines; empty: python3
	Dir    string    // where tools run, and what relative paths start from
	Env    []string  // of the tools and the workers; nil: this process's
	Log    io.Writer // progress; nil: none
}

var deviceName = regexp.MustCompile(`^(|cpu|cuda|cuda:(0|[1-9][0-9]?))$`)

// Validate returns the first setting that is wrong on any machine.
func (r Request) Validate() error {
	switch {
	case !slices.Contains(Suites(), r.Suite):
		return fmt.Errorf("there is no built-in suite %q: use one of %s", r.Suite, strings.Join(Suites(), ", "))
	case !deviceName.MatchString(r.Device):
		return fmt.Errorf("device is %q: use cpu, cuda or cuda:N", r.Device)
	case r.Suite != collectivesSuite && !reflect.ValueOf(r.Group).IsZero():
		return fmt.Errorf("transport, ranks, collectives, hosts, remote_shell and rank_timeout apply to collectives, not to %s: leave them out", r.Suite)
	}
	if err := r.Choices.Timing.Validate(); err != nil {
		return err
	}
	if r.Suite == collectivesSuite {
		return validateCollectives(r)
	}
	return validateModels(r)
}
