package formats

import (
	"errors"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

// recordFormat is a format whose results are JSON records.
type recordFormat struct {
	suite string
	is    func(jsontree.Value) bool
	add   func(*gather.Runs, jsontree.Value) error
	// hardware, if set, reads the testbeds from a record that is cut off, so that its failure meets their baselines.
	hardware func(jsontree.Value) []result.Run
}

// read adds each whole record. If the file is cut off, the suite has failed,
// which stands for the benchmarks that are absent.
func (f recordFormat) read(in *input) ([]result.Run, error) {
	records, broken := in.records(f.is)
	if broken != nil && !errors.Is(broken, jsontree.ErrCutOff) {
		return nil, broken
	}
	var (
		runs   gather.Runs
		failed []result.Run
	)
	for _, record := range records {
		if !record.Unfinished() {
			if err := f.add(&runs, record); err != nil {
				return nil, err
			}
		} else if f.hardware != nil && runs.Empty() {
			failed = f.hardware(record)
		}
	}
	message := "the file is cut off"
	if broken == nil {
		message = "the file holds no measurement"
	}
	if runs.Empty() && len(failed) == 0 {
		failed = []result.Run{{Suite: f.suite}}
	} else if broken != nil && len(failed) == 0 {
		runs.Last().FailSuite(f.suite, message)
	}
	for _, about := range failed {
		runs.On(about).FailSuite(f.suite, message)
	}
	return runs.List(in.warn), nil
}
