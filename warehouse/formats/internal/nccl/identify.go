package nccl

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A name stands before any name that it contains.
var collectives = []string{"all_reduce", "all_gather", "reduce_scatter", "alltoallv", "alltoall",
	"broadcast", "sendrecv", "hypercube", "reduce", "gather", "scatter"}

var elementBytes = map[string]int64{"int8": 1, "uint8": 1, "char": 1, "f8e4m3": 1, "f8e5m2": 1, "half": 2, "bfloat16": 2,
	"int": 4, "int32": 4, "uint32": 4, "float": 4, "int64": 8, "uint64": 8, "double": 8}

var notLetter = regexp.MustCompile(`[^a-z]`)

// identify names the collective of a log that does not. The table itself
// usually tells; the command line above it, then the file's name, settle ties.
func (t *test) identify(fileName string) (string, error) {
	if t.collective != "" {
		return t.collective, nil
	}
	possible := t.possibleCollectives()
	if len(possible) == 1 {
		return possible[0], nil
	}
	for _, hint := range []string{t.command, filepath.Base(fileName)} {
		hint = notLetter.ReplaceAllString(strings.ToLower(hint), "")
		named := slices.IndexFunc(collectives, func(name string) bool { return strings.Contains(hint, strings.ReplaceAll(name, "_", "")) })
		if named >= 0 && slices.Contains(possible, collectives[named]) {
			return collectives[named], nil
		}
	}
	if len(t.rows) == 0 {
		return "", nil
	}
	return "", fmt.Errorf("this version of nccl-tests does not name its collective, which could be %s: "+
		"say which, as in --benchmark %s, or put it in the file's name", strings.Join(possible, " or "), possible[0])
}

func (t *test) possibleCollectives() []string {
	if len(t.rows) == 0 {
		return collectives
	}
	largest := slices.MaxFunc(t.rows, func(a, b Measurement) int { return int(min(max(a.Size-b.Size, -1), 1)) })
	width, ranks := elementBytes[largest.Type], float64(len(t.devices)/max(len(t.groups), 1))
	// With one rank, or no data, a whole buffer and a rank's share are the same.
	tells := width > 0 && largest.count > 0 && ranks != 1
	whole, share := !tells || largest.count*width == largest.Size, !tells || largest.count*width < largest.Size
	rooted, reduces := largest.Root >= 0, largest.reduces()

	// alltoall and sendrecv check their data only out of place.
	checked := slices.ContainsFunc(t.rows, func(m Measurement) bool { return m.Checked })
	checkedInPlace := slices.ContainsFunc(t.rows, func(m Measurement) bool { return m.Checked && m.InPlace })
	exchange, other := !checkedInPlace, checkedInPlace || !checked
	// Before every table had the same columns, all_gather's had no redop, and alltoall's had an empty one.
	bare := !slices.Contains(t.columns, "redop")
	old := !slices.Contains(t.columns, "root")

	var possible []string
	for name, fits := range map[string]bool{
		"all_reduce":     whole && reduces && !rooted && other && t.hasBusFactor(2*(ranks-1)/ranks),
		"sendrecv":       whole && !rooted && (exchange || old) && (bare || !old) && t.hasBusFactor(1),
		"reduce":         whole && reduces && rooted,
		"broadcast":      whole && !reduces && rooted,
		"reduce_scatter": share && reduces && !rooted,
		"all_gather":     share && !reduces && !rooted && other && (bare || !old) && t.hasBusFactor((ranks-1)/ranks),
		"hypercube":      share && !reduces && !rooted && other && ranks > 1 && t.hasBusFactor(1) && !t.hasBusFactor((ranks-1)/ranks),
		"alltoall":       share && !reduces && !rooted && (exchange || old) && !bare,
		"gather":         share && !reduces && rooted,
		"scatter":        share && !reduces && rooted,
	} {
		if fits {
			possible = append(possible, name)
		}
	}
	if len(possible) == 0 {
		return collectives
	}
	slices.Sort(possible)
	return possible
}

// hasBusFactor reports whether some row with enough digits has this ratio of
// bus to algorithm bandwidth, or no row can tell.
func (t *test) hasBusFactor(factor float64) bool {
	const rounding = 0.015 // of two figures printed with two decimals
	telling := false
	for _, m := range t.rows {
		if m.AlgBW < 1 || len(t.devices) == 0 {
			continue
		}
		telling = true
		if math.Abs(m.BusBW-factor*m.AlgBW) <= rounding+0.002*m.AlgBW {
			return true
		}
	}
	return !telling
}
