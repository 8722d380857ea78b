package jobs

import (
	"context"
	"errors"

	"gatehouse/gate"
	"gatehouse/warehouse"
)

var errNoBaseline = errors.New("the gate could not get its baseline")

func (p *Project) readBaselines(ctx context.Context, _ *gate.Input, _ []string, work func(*warehouse.Warehouse) error) error {
	return p.read(ctx, work)
}

// withheld lists the variables that measured code does not inherit.
func (p *Project) withheld() []string { return nil }

type fleet struct{}
