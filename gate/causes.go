package gate

import (
	"slices"
	"strings"

	"gatehouse/gate/cause"
)

// canaryPrefix starts the names of the built-in C operators.
const canaryPrefix = "operators/"

// addCauses explains the worst slowdown against history. One that the base
// commit does not share on the same runner comes from the change, whatever
// else differs.
func (j *judge) addCauses() {
	worst := slices.IndexFunc(j.cases, func(c *seriesCase) bool {
		return len(c.alone) > 0 && (c.Status == Regressed && c.Basis != FromPairs || c.cleared)
	})
	if worst < 0 {
		return
	}
	c := j.cases[worst]
	canaries, slower := 0, 0
	for _, other := range j.cases {
		if other.Testbed == c.Testbed && other.Suite == "operators" && strings.HasPrefix(other.Benchmark, canaryPrefix) {
			if canaries++; other.Status == Regressed || other.cleared {
				slower++
			}
		}
	}
	j.verdict.Causes = cause.Find(cause.Evidence{
		Before:       c.baseline.Runs[c.past.Runs[len(c.past.Runs)-1]].Environment,
		After:        c.alone[len(c.alone)-1].run.Environment,
		CanarySlower: canaries > 1 && slower == canaries,
	})
}
