package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is a figure with a Student-t uncertainty.
type Estimate struct {
	Value   float64
	Error   float64 // standard error, above 0
	Freedom float64 // degrees of freedom, above 0
}

// Margin is half the width of the two-sided interval at this confidence.
func (e Estimate) Margin(confidence float64) float64 {
	return e.Beyond((1 - confidence) / 2)
}

// Beyond is the size that noise alone exceeds with this chance.
func (e Estimate) Beyond(chance float64) float64 {
	key := [2]float64{e.Freedom, chance}
	quantiles.Lock()
	quantile, known := quantiles.known[key]
	quantiles.Unlock()
	if !known {
		quantile = -distuv.StudentsT{Sigma: 1, Nu: e.Freedom}.Quantile(chance)
		quantiles.Lock()
		defer quantiles.Unlock()
		if len(quantiles.known) >= mostQuantiles {
			clear(quantiles.known)
		}
		quantiles.known[key] = quantile
	}
	return e.Error * quantile
}

const mostQuantiles = 1 << 15

// quantiles spares most of a verdict's time: they are slow to find, and the
// series of one suite ask for the same few.
var quantiles = struct {
	sync.Mutex
	known map[[2]float64]float64
}{known: map[[2]float64]float64{}}

// Chance is how often noise alone gives at least this size.
func (e Estimate) Chance(size float64) float64 {
	if math.IsInf(size, 1) {
		return 0
	}
	return distuv.StudentsT{Sigma: e.Error, Nu: e.Freedom}.CDF(-size)
}
