// Package tune finds the cell of a grid that is best by one metric, among those
// that keep to some constraints, and says whether it is best by more than luck.
package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gatehouse/cmd/internal/config"
	"gatehouse/internal/units"
	"gatehouse/warehouse/result"
)

const (
	defaultMaxCells  = 64
	defaultFinalists = 3
	defaultRounds    = 6 // in which two or three finalists go first equally often
)

// Study is one search.
type Study struct {
	Suite      config.Suite // with its Tune
	Cells      []config.Cell
	Confidence float64
	// Measure makes one trial, in fresh processes. A cell that fails is no error.
	Measure func(ctx context.Context, cell config.Cell, number int, stage Stage) (result.Run, error)
	Logf    func(format string, args ...any)
}

// Trial is one measurement of one cell.
type Trial struct {
	Stage   Stage          `json:"stage"`
	Params  result.Params  `json:"params"`
	Outcome result.Outcome `json:"outcome"`
	Value   *float64       `json:"value"`
	Reason  string         `json:"reason,omitempty"` // why its cell was rejected
	Fate    Fate           `json:"fate,omitempty"`   // of its cell, in the end
	Run     string         `json:"run"`

	cell   int
	limits map[string]result.Result // what came nearest to each constraint
}

// Finalist is a cell that was measured again beside the others.
type Finalist struct {
	Cell   string        `json:"cell"`
	Params result.Params `json:"params"`
	Fate   Fate          `json:"fate"`
	Value  float64       `json:"value"`
	Values []float64     `json:"values"`
	// Change is from the best, in percent. It is nil for that one, and if its value is zero.
	Change *Change `json:"change,omitempty"`
}

// Change is a percentage and its interval.
type Change struct {
	Percent float64 `json:"percent"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
}

// Report is what a study found.
type Report struct {
	Suite      string           `json:"suite"`
	Metric     string           `json:"metric"`
	Unit       string           `json:"unit"`
	Better     result.Direction `json:"better"`
	Confidence float64          `json:"confidence"`
	Cells      int              `json:"cells"`
	// Finalists has the best first. It is empty if the study did not end, or rejected every cell.
	Finalists []Finalist `json:"finalists"`
	Clear     bool       `json:"clear"` // the best beats every other finalist
	Trials    []Trial    `json:"trials"`

	study  Study
	winner config.Cell
}

// Run returns the trials so far beside an error.
func (s Study) Run(ctx context.Context) (*Report, error) {
	plan := s.Suite.Tune
	r := &Report{Suite: s.Suite.Name, Confidence: s.Confidence, Cells: len(s.Cells), Finalists: []Finalist{}, study: s}
	r.Metric, r.Better = plan.Objective()
	goal := &objective{Tune: plan, metric: r.Metric, seen: map[string]bool{}, logf: s.Logf}
	hunt := &search{cells: len(s.Cells), distance: distances(s.Cells), higher: r.Better == result.Higher, confidence: s.Confidence,
		maxCells: int(cmp.Or(plan.MaxCells, defaultMaxCells)), finalists: int(cmp.Or(plan.Finalists, defaultFinalists)),
		rounds: int(cmp.Or(plan.Rounds, defaultRounds)), random: rand.New(rand.NewPCG(1, 1))}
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
		err = fmt.Errorf("no cell works and keeps to the constraints; for instance %s: %s", s.Cells[first.cell], first.Reason)
	}
	if err == nil {
		r.rank(hunt, standings)
	}
	return r, err
}

func (r *Report) try(ctx context.Context, goal *objective, cell int, stage Stage) (Trial, error) {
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
		found = r.Metric + " " + units.Format(*trial.Value, r.Unit)
	}
	s.Logf("%s: trial %d (%s), %s: %s", r.Suite, number, stage, s.Cells[cell], found)
	return trial, nil
}

func (r *Report) rank(hunt *search, standings []standing) {
	r.winner, r.Clear = r.study.Cells[standings[0].cell], true
	for place, own := range standings {
		cell, from := r.study.Cells[own.cell], standings[0].value
		f := Finalist{Cell: cell.String(), Params: cell.Params, Fate: hunt.fates[own.cell], Value: own.value, Values: hunt.finals[own.cell]}
		if a, b := hunt.percent(own.gap-own.margin, from), hunt.percent(own.gap+own.margin, from); place > 0 && from != 0 && !math.IsInf(a+b, 0) {
			f.Change = &Change{hunt.percent(own.gap, from), min(a, b), max(a, b)}
		}
		r.Finalists, r.Clear = append(r.Finalists, f), r.Clear && f.Fate != tied
	}
}

// distances counts the axes on which two cells differ, and a little more the
// further apart their values are listed.
func distances(cells []config.Cell) func(a, b int) float64 {
	listed := map[string][]string{}
	for _, cell := range cells {
		for axis, value := range cell.Params {
			if !slices.Contains(listed[axis], value) {
				listed[axis] = append(listed[axis], value)
			}
		}
	}
	return func(a, b int) float64 {
		differing, steps := 0, 0
		for axis, values := range listed {
			if x, y := cells[a].Params[axis], cells[b].Params[axis]; x != y {
				apart := slices.Index(values, x) - slices.Index(values, y)
				differing, steps = differing+1, steps+max(apart, -apart)
			}
		}
		return float64(differing) + float64(steps)/4
	}
}
