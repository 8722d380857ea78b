package runners

import "context"

// Serving holds the settings of the serving suite.
type Serving struct{}

const servingSuite = "serving"

type servingEngine struct{ task }

func (servingEngine) validate() error { return nil }

func (servingEngine) check(context.Context) error { return ErrNoEngine }

func (servingEngine) prepare(context.Context) (measurement, error) { return nil, ErrNoEngine }
