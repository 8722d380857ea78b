package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"slices"

	"gatehouse/warehouse/result"
)

// Acceptance lets through the slowdowns that someone saw in a verdict. Unlike a
// result.Decision it needs no history, so it can travel with a pull request.
type Acceptance struct {
	By          string    `json:"by"`
	PullRequest int       `json:"pull_request"`
	Slowdowns   Slowdowns `json:"slowdowns"`
	// InBase says that the accepted code is in the base commit already. It then
	// explains a distance from history, but none from the base itself.
	InBase bool `json:"-"`
}

// Slowdowns holds how much worse each series was shown to be at most. The keys
// are hashes, which are short and hold no user's text. They leave out the
// testbed, because a pool of runners may have several.
type Slowdowns map[string]float64

// mostSlowdowns keeps Slowdowns to about 10 kB of JSON.
const mostSlowdowns = 500

// Slowdowns returns the regressions that block, or would without an acceptance.
// Past the worst 500, each suite gets one figure for the rest.
func (v *Verdict) Slowdowns() Slowdowns {
	var shown []*Finding
	for i := range v.Series {
		if f := &v.Series[i]; f.Status == Regressed && (f.Blocking || f.Excuse == Accepted) && f.Value != nil {
			shown = append(shown, f)
		}
	}
	slices.SortStableFunc(shown, func(a, b *Finding) int { return cmp.Compare(b.slowdown().size, a.slowdown().size) })
	slowdowns := Slowdowns{}
	for i, f := range shown {
		s := f.slowdown()
		key, most := s.series, s.most
		if i >= mostSlowdowns {
			key = s.suite
		}
		if len(slowdowns) < 2*mostSlowdowns && most > 0 && !math.IsInf(most, 0) {
			slowdowns[key] = max(slowdowns[key], most)
		}
	}
	return slowdowns
}

// slowdown is a finding's size in percent or, from a baseline of zero, in its unit.
type slowdown struct {
	series, suite string // keys
	size, most    float64
	slack         float64 // by which noise alone may put it past an earlier most
}

func (f *Finding) slowdown() slowdown {
	key := func(parts ...string) string {
		sum := sha256.Sum256([]byte(fmt.Sprint(f.Change == nil, parts)))
		return base64.RawStdEncoding.EncodeToString(sum[:9])
	}
	s := slowdown{series: key("series", f.Key()), suite: key("suite", f.Suite)}
	if f.Change == nil {
		s.size = math.Abs(*f.Value)
		s.most, s.slack = s.size, s.size*f.Threshold/100
		return s
	}
	_, s.size, s.most = f.worseRange()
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
	if f.Value == nil || a.InBase && f.Basis == FromPairs {
		return false
	}
	s := f.slowdown()
	most, seen := a.Slowdowns[s.series]
	if !seen {
		most, seen = a.Slowdowns[s.suite]
	}
	return seen && s.size <= most+s.slack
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

// Accept stops the regressions that the acceptances cover from blocking.
func (v *Verdict) Accept(acceptances ...Acceptance) {
	for i := range v.Series {
		if f := &v.Series[i]; f.Status == Regressed && f.Blocking {
			f.unblock(Accepted, acceptedBy(acceptances, f))
		}
	}
	v.recount()
}
