package jobs

import (
	"fmt"

	"gatehouse/warehouse/result"
)

// claim refuses a series that another suite reports too: the two would pass
// for attempts at one thing, and hide each other's changes.
func (b *bench) claim(run result.Run) error {
	for _, res := range run.Results {
		if owner, taken := b.owners[res.Key()]; taken && owner != run.Suite {
			return fmt.Errorf("the suites %q and %q both report %s: tell them apart, for instance with \"params: {variant: %[2]s}\" in this one", owner, run.Suite, res.Series)
		}
		b.owners[res.Key()] = run.Suite
	}
	return nil
}
