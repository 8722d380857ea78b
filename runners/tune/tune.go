// Package tune finds the cell of a grid that is best by one metric, among those
// that keep to some constraints, and says whether it is best by more than luck.
package tune

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

const (
	defaultMaxCells  = 64
	defaultFinalists = 3
	defaultRounds    = 6 // in which two or three finalists go first equally often
)

// Study is one search.
type Study struct {
	Suite      suitefile.Suite // with its Tune
	Cells      []suitefile.Cell
	Confidence float64
	// Measure makes one trial, in fresh processes. A cell that fails is no error.
	Measure func(ctx context.Context, cell suitefile.Cell, number int, stage Stage) (result.Run, error)
	Logf    func(format string, args ...any)
}

// Run returns the trials so far beside an error. The same results always lead to
// the same next trial, so a caller resumes a study by giving earlier ones again.
func (s Study) Run(ctx context.Context) (*SearchReport, error) {
	plan := s.Suite.Tune
	r := &SearchReport{Suite: s.Suite.Name, Confidence: s.Confidence, Cells: len(s.Cells), Finalists: []Finalist{}, study: s}
	r.Metric, r.Better = plan.Objective()
	goal := &objective{Tune: plan, metric: r.Metric, seen: map[string]bool{}, logf: s.Logf}
	hunt := &search{cells: len(s.Cells), distance: distances(s.Cells), higher: r.Better == result.Higher, confidence: s.Confidence,
		maxCells: cmp.Or(plan.MaxCells, defaultMaxCells), finalists: cmp.Or(plan.Finalists, defaultFinalists),
		rounds: cmp.Or(plan.Rounds, defaultRounds), random: rand.New(rand.NewPCG(1, 1))}
	hunt.measure = func(cell int, stage Stage) (float64, bool, error) {
		trial, err := r.try(ctx, goal, cell, stage)
		if err != nil || trial.Reason != "" {
			return 0, false, err
		}
		return *trial.Value, true, nil
	}
	standings, err := hunt.run()
	for i := range r.Trials {
		r.Trials[i].Fate = hunt.fates[r.Trials[i].cell]
	}
	if err == nil && len(standings) == 0 {
		first := r.Trials[max(slices.IndexFunc(r.Trials, func(t Trial) bool { return t.Outcome == result.OK }), 0)]
		err = fmt.Errorf("no cell works and keeps to the constraints, so mend the suite or loosen them; for instance %s: %s", s.Cells[first.cell], first.Reason)
	}
	if err == nil {
		r.rank(hunt, standings)
	}
	return r, err
}

func (r *SearchReport) try(ctx context.Context, goal *objective, cell int, stage Stage) (Trial, error) {
	s, number := r.study, len(r.Trials)+1
	run, err := s.Measure(ctx, s.Cells[cell], number, stage)
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{Stage: stage, Params: s.Cells[cell].Params, cell: cell}
	trial.Run, _ = run.Identity()
	if err := goal.score(&trial, run.Results); err != nil {
		return trial, err
	}
	r.Trials, r.Unit = append(r.Trials, trial), goal.unit
	found := "out: " + firstLine(trial.Reason)
	if trial.Reason == "" {
		found = r.Metric + " " + display.Value(*trial.Value, r.Unit)
	}
	s.Logf("%s: trial %d (%s), %s: %s", r.Suite, number, stage, s.Cells[cell], found)
	return trial, nil
}

// firstLine leaves out the output that follows the reason for a crash.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, "; its output ended:")
}
