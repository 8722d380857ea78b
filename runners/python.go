package runners

import "context"

// Workload holds the settings of the suites that run in Python.
type Workload struct{}

var pythonSuites = []string{"distributed"}

type pythonEngine struct{ task }

func (pythonEngine) validate() error { return nil }

func (pythonEngine) check(context.Context) error { return ErrNoEngine }

func (pythonEngine) prepare(context.Context) (measurement, error) { return nil, ErrNoEngine }
