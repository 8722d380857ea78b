package runners

import (
	"context"
)

// engine is one way of measuring a suite.
type engine interface {
	// validate looks at the settings alone.
	validate() error
	// check wraps ErrNoEngine if this machine cannot run the suite.
	check(context.Context) error
	prepare(context.Context) (measurement, error)
}

func (t task) engine() engine {
	switch {
	case t.inPython():
		return pythonEngine{t}
	case t.Builtin == servingSuite:
		return servingEngine{t}
	case t.Builtin != "":
		return nativeEngine{t}
	}
	return commandEngine{t}
}
