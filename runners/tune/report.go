package tune

import (
	"math"

	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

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
	Limits map[string]result.Result `json:"-"` // what came nearest to each constraint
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

// SearchReport is what a study found.
type SearchReport struct {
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
	winner suitefile.Cell
}

func (r *SearchReport) rank(hunt *search, standings []standing) {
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

// Study is the search that this reports on.
func (r *SearchReport) Study() Study { return r.study }
