// Package nccl reads the output of nccl-tests and rccl-tests.
package nccl

import (
	"maps"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/result"
)

// Measurement is one size of one collective, in or out of place.
type Measurement struct {
	Size         int64 // bytes
	Type, Op     string
	Root         int // -1 where the collective has none
	InPlace      bool
	Microseconds float64
	AlgBW, BusBW float64 // GB/s
	Checked      bool
	Wrong        string // why the data check failed, or ""

	count int64 // elements given to NCCL
}

// Add records the three metrics of m. Time is the one judged: both bandwidths
// are computed from it, and are printed as 0.00 for small sizes.
func (m Measurement) Add(to *repeats.Merger, collective string, settings result.Params) error {
	params := result.Params{"size": strconv.FormatInt(m.Size, 10), "type": m.Type, "placement": "out-of-place"}
	maps.Copy(params, settings)
	if m.InPlace {
		params["placement"] = "in-place"
	}
	// sendrecv prints an operation that it does not apply.
	if m.reduces() && collective != "sendrecv" {
		params["op"] = m.Op
	}
	if m.Root >= 0 {
		params["root"] = strconv.Itoa(m.Root)
	}
	for _, res := range []result.Result{
		{Series: result.Series{Metric: "time"}, Unit: "us", Value: &m.Microseconds},
		{Series: result.Series{Metric: "algorithm_bandwidth"}, Unit: "GB/s", Value: &m.AlgBW, Restates: "time"},
		{Series: result.Series{Metric: "bus_bandwidth"}, Unit: "GB/s", Value: &m.BusBW, Restates: "time"},
	} {
		res.Benchmark, res.Params = benchmarkOf(collective), params
		if m.Wrong != "" {
			res.Outcome, res.Message = result.Wrong, m.Wrong
		}
		res.Normalize()
		if err := to.Add(res); err != nil {
			return err
		}
	}
	return nil
}

func (m Measurement) reduces() bool { return m.Op != "" && m.Op != "none" }

func benchmarkOf(collective string) string { return "nccl/" + collective }

// Collective spells a collective as its test program does: AllReduce is all_reduce.
func Collective(name string) string {
	bare := strings.ToLower(strings.ReplaceAll(name, "_", ""))
	for _, known := range collectives {
		if strings.ReplaceAll(known, "_", "") == bare {
			return known
		}
	}
	return strings.ToLower(name)
}
