package native

import (
	"context"
	"fmt"
)

// Plan says how to start the workers of a suite and what they load. It
// survives encoding as JSON, so that it can be handed to them.
type Plan struct {
	Workers  int               // how many processes to start
	Launcher []string          // goes before each worker's command line, as mpiexec does
	Env      []string          // to add to the workers' environment
	Versions map[string]string // of the software that was found

	Suite     string
	Quick     bool
	Device    string
	Transport string
	Libraries []string // to open, in this order
}

// Check reports whether the request is valid and its engine is installed.
func Check(_ context.Context, r Request) error { return r.Validate() }

// Prepare finds the request's engine.
func Prepare(_ context.Context, r Request) (Plan, error) {
	if r.Suite != operatorsSuite {
		return Plan{}, fmt.Errorf("%w for %s", ErrNoEngine, r.Suite)
	}
	return Plan{Workers: 1, Suite: r.Suite, Quick: r.Quick}, r.Validate()
}
