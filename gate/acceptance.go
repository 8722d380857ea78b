package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Acceptance lets through the slowdowns, and the benchmarks gone, that someone saw
// in a verdict. It needs no history, so it can travel with a pull request.
type Acceptance struct {
	By          string    `json:"by"`
	PullRequest int       `json:"pull_request"`
	Slowdowns   Slowdowns `json:"slowdowns"`
	// InBase says that the accepted code is in the base commit already. It then
	// explains a distance from history, but none from the base itself.
	InBase bool `json:"-"`
}

// Slowdowns holds how much worse each series was shown to be at most, and the series
// that vanished. The keys are hashes, which are short and hold no user's text. They
// leave out the testbed, because a pool of runners may have several.
type Slowdowns map[string]float64

const (
	mostSlowdowns = 500 // keeps Slowdowns to about 10 kB of JSON
	mostInALine   = 100 // keeps a command within the 4,096 characters of a terminal's line
)

// Acceptable reports whether a finding is of a kind that can be accepted, and blocks or would without an acceptance.
func (f *Finding) Acceptable() bool {
	slower := (f.Status == Regressed || f.Undecided) && f.Value != nil
	return (slower || f.Status == Missing) && (f.Blocking || f.Excuse == Accepted)
}

// Slowdowns returns all that is Acceptable. Past the worst 500, each suite gets one figure for the rest.
func (v *Verdict) Slowdowns() Slowdowns { return v.slowdowns(mostSlowdowns) }

func (v *Verdict) slowdowns(named int) Slowdowns {
	var shown []slowdown
	for i := range v.Series {
		if f := &v.Series[i]; f.Acceptable() {
			shown = append(shown, f.slowdown())
		}
	}
	slices.SortStableFunc(shown, func(a, b slowdown) int {
		return cmp.Or(compareBools(b.vanished, a.vanished), cmp.Compare(b.size, a.size))
	})
	slowdowns := Slowdowns{}
	for i, s := range shown {
		key := s.series
		if i >= named {
			key = s.suite
		}
		if len(slowdowns) < 2*mostSlowdowns && s.most > 0 && !math.IsInf(s.most, 0) {
			slowdowns[key] = max(slowdowns[key], s.most)
		}
	}
	return slowdowns
}

// SlowdownsWord is Slowdowns as one word of a command line, for ParseSlowdowns. It names at most 100 series.
func (v *Verdict) SlowdownsWord() string {
	var entries []string
	for key, most := range v.slowdowns(mostInALine) {
		entries = append(entries, key+":"+strconv.FormatFloat(most, 'g', -1, 64))
	}
	slices.Sort(entries)
	return strings.Join(entries, ",")
}

// ParseSlowdowns reads what SlowdownsWord wrote.
func ParseSlowdowns(word string) (Slowdowns, error) {
	slowdowns := Slowdowns{}
	for entry := range strings.SplitSeq(word, ",") {
		key, figure, _ := strings.Cut(entry, ":")
		hash, _ := base64.RawStdEncoding.DecodeString(key)
		most, _ := strconv.ParseFloat(figure, 64)
		if len(hash) != keyBytes || !display.Finite(most) || most <= 0 {
			return nil, fmt.Errorf("%.40q is not what a red verdict prints: copy its whole line", entry)
		}
		slowdowns[key] = most
	}
	return slowdowns, nil
}

// Percent returns by how much a series with this baseline may be worse, if it is among the slowdowns.
// From a baseline of zero there is no percentage, and it returns 0.
func (s Slowdowns) Percent(suite string, series result.Series, baseline float64) (float64, bool) {
	most, seen := s.find(slowdownKeys(baseline == 0, "", suite, series))
	if baseline == 0 {
		return 0, seen
	}
	return most, seen
}

func (s Slowdowns) find(of slowdown) (most float64, seen bool) {
	if most, seen = s[of.series]; !seen {
		most, seen = s[of.suite]
	}
	return most, seen
}

// slowdown is a finding's size in percent or, from a baseline of zero, in its unit.
type slowdown struct {
	series, suite string // keys
	vanished      bool
	size, most    float64
	slack         float64 // by which noise alone may put it past an earlier most
}

const keyBytes = 9

// slowdownKeys must not change, since comments and decisions hold the keys.
func slowdownKeys(fromZero bool, kind, suite string, series result.Series) slowdown {
	key := func(parts ...string) string {
		sum := sha256.Sum256([]byte(fmt.Sprint(fromZero, parts)))
		return base64.RawStdEncoding.EncodeToString(sum[:keyBytes])
	}
	return slowdown{series: key(kind+"series", series.Key()), suite: key(kind+"suite", suite)}
}

// slowdown needs a finding that is missing or has a value.
func (f *Finding) slowdown() slowdown {
	if f.Status == Missing {
		// Under keys of its own, so that accepting a slowdown does not accept the benchmark's going.
		s := slowdownKeys(false, "missing ", f.Suite, f.Series)
		s.vanished, s.size, s.most = true, 1, 1
		return s
	}
	s := slowdownKeys(f.Change == nil, "", f.Suite, f.Series)
	if f.Change == nil {
		s.size = math.Abs(*f.Value)
		s.most, s.slack = s.size, s.size*f.Threshold/100
		return s
	}
	_, s.size, s.most = f.worseRange()
	if f.Undecided || math.IsInf(s.most, 0) {
		s.most = min(s.most, 2*s.size) // so wide an interval would accept anything
	}
	s.slack = min(max(s.most-s.size, f.Threshold/2), f.Threshold)
	s.most = math.Ceil(10*s.most) / 10
	return s
}

// worseRange is the change and its interval, turned so that worse is positive.
func (f *Finding) worseRange() (least, percent, most float64) {
	if f.Better == result.Higher {
		return -f.Change.High, -f.Change.Percent, -f.Change.Low
	}
	return f.Change.Low, f.Change.Percent, f.Change.High
}

// Covers reports whether a finding is no worse than what was accepted.
func (a Acceptance) Covers(f *Finding) bool {
	_, covered := a.Slowdowns.match(f)
	return covered && (!a.InBase || f.Basis != FromPairs)
}

// match reports whether a finding is among the slowdowns, and whether it is no worse than it was there.
func (s Slowdowns) match(f *Finding) (seen, covered bool) {
	if f.Value == nil && f.Status != Missing {
		return false, false
	}
	now := f.slowdown()
	most, seen := s.find(now)
	return seen, seen && now.size <= most+now.slack
}

// acceptedBy words the first acceptance that covers a finding, if one does.
func acceptedBy(acceptances []Acceptance, f *Finding) string {
	for _, a := range acceptances {
		switch {
		case !a.Covers(f):
		case a.InBase:
			return fmt.Sprintf("It comes from pull request %d, where %s accepted it.", a.PullRequest, a.By)
		default:
			return fmt.Sprintf("Accepted by %s.", a.By)
		}
	}
	return ""
}

// Accept stops the findings that the acceptances cover from blocking.
func (v *Verdict) Accept(acceptances ...Acceptance) {
	for i := range v.Series {
		if f := &v.Series[i]; f.Acceptable() {
			f.unblock(Accepted, acceptedBy(acceptances, f))
		}
	}
	v.recount()
}
