package gate

import (
	"math"
	"slices"

	"gatehouse/warehouse/result"
)

// Samples show how a series' raw values were spread, in this run and in the baseline.
type Samples struct {
	Run      Distribution `json:"run,omitzero"` // over all attempts
	Baseline Distribution `json:"baseline,omitzero"`
}

// Distribution stands for any number of samples.
type Distribution struct {
	Count int `json:"count"`
	// Quantiles are evenly spaced from the least sample to the greatest. Of a few, they are all.
	Quantiles []float64 `json:"quantiles"`
}

const (
	mostQuantiles = 21
	sampledRuns   = 3 // of main, for each series
)

func distributionOf(samples []float64) Distribution {
	if len(samples) < 2 {
		return Distribution{}
	}
	slices.Sort(samples)
	quantiles := make([]float64, min(len(samples), mostQuantiles))
	for i := range quantiles {
		quantiles[i] = samples[int(math.Round(float64(i*(len(samples)-1))/float64(len(quantiles)-1)))]
	}
	return Distribution{len(samples), quantiles}
}

func (j *judge) attachSamples(c *seriesCase) {
	pooled := func(measurements []measurement) Distribution {
		var samples []float64
		for _, m := range measurements {
			samples = append(samples, m.Samples...)
		}
		return distributionOf(samples)
	}
	if len(c.Values) == 0 {
		return
	}
	c.Samples.Run = pooled(inUnit(j.find(c.Testbed, c.Series).attempts, c.Unit))
	if c.Basis != FromHistory && c.Basis != FromPeers {
		c.Samples.Baseline = pooled(c.references)
	}
}

// sampledPast returns the ids of the runs on main whose samples a finding lacks.
func (v *Verdict) sampledPast(f *Finding) (ids []string) {
	if f.Samples.Run.Count == 0 || f.Samples.Baseline.Count > 0 || f.Basis != FromHistory && f.Basis != FromPeers {
		return nil
	}
	for _, run := range f.History.Runs[max(len(f.History.Runs)-sampledRuns, 0):] {
		if run >= 0 && run < len(v.Timeline) {
			ids = append(ids, v.Timeline[run].Run)
		}
	}
	return ids
}

// AddSamples gives the findings that were compared with history the samples of
// main's last runs, which Judge does not read. It calls load once at the most.
func (v *Verdict) AddSamples(load func(ids []string) ([]result.Run, error)) error {
	var ids []string
	for i := range v.Series {
		ids = append(ids, v.sampledPast(&v.Series[i])...)
	}
	if len(ids) == 0 {
		return nil
	}
	slices.Sort(ids)
	runs, err := load(slices.Compact(ids))
	samples := map[[3]string][]float64{}
	for _, run := range runs {
		for _, res := range run.Results {
			samples[[3]string{run.ID, res.Key(), res.Unit}] = res.Samples
		}
	}
	for i := range v.Series {
		f := &v.Series[i]
		var pooled []float64
		for _, id := range v.sampledPast(f) {
			for _, name := range append([]string{f.Benchmark}, f.FormerNames...) {
				pooled = append(pooled, samples[[3]string{id, result.Series{Benchmark: name, Params: f.Params, Metric: f.Metric}.Key(), f.Unit}]...)
			}
		}
		if len(pooled) > 0 {
			f.Samples.Baseline = distributionOf(pooled)
		}
	}
	return err
}
