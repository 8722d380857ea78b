package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// Search says what to bisect. Without Good and Bad, it is the range of the
// selected series' open regression on main.
type Search struct {
	result.Selector
	Good, Bad string
	Suites    []string
}

// Culprit is where a bisection ended.
type Culprit struct {
	Series result.Series `json:"series"`
	// Commits holds the first slow commit. It holds several, oldest first,
	// where those before it could not be measured.
	Commits  []string `json:"commits"`
	Subject  string   `json:"subject"` // of the last of them
	LastGood string   `json:"last_good"`
	// Change is from LastGood to the last of Commits, measured afresh. It is
	// Confirmed if that alone holds at least half of the whole slowdown.
	Change    *gate.Change `json:"change"`
	Confirmed bool         `json:"confirmed"`

	good    string
	earlier *gate.Change // from good to LastGood, if that is a slowdown too
}

// bisection measures commits in checkouts of their own, each in alternation
// with a good one, so that neither noise nor a change in the machine misleads it.
type bisection struct {
	*Measurer
	suites []suitefile.Suite
	only   seriesBySuite
	policy gate.Policy
	picks  result.Selector
}

// Bisect finds the commit that made a series slower. It stores nothing.
func (m *Measurer) Bisect(ctx context.Context, s Search) (*Culprit, error) {
	commits, err := m.suspectCommits(ctx, &s)
	if err != nil {
		return nil, err
	}
	b := &bisection{Measurer: m, policy: gate.Policy{Rules: m.settings.Policy().Rules}, picks: s.Selector}
	if b.suites, err = m.resolveSuites(ctx, s.Suites); err != nil {
		return nil, err
	}
	good, err := m.checkOut(ctx, commits[0], result.Reference, b.suites)
	if err != nil {
		return nil, err
	}
	defer m.removeCheckout(ctx, good)
	whole, err := b.compare(ctx, good, commits[len(commits)-1])
	if err != nil {
		return nil, err
	}
	if whole.Status == gate.Unstable && whole.Change != nil && !whole.Undecided {
		return nil, fmt.Errorf("cannot tell whether %s is slower at %s: it is %s after %d pairs. Raise --pair-budget and --max-pairs, or use a quieter machine",
			whole.Series, result.ShortCommit(commits[len(commits)-1]), render.ChangeWithInterval(whole.Change), whole.Pairs)
	}
	if whole.Status != gate.Regressed && !whole.Undecided || whole.Change == nil {
		return nil, fmt.Errorf("on this machine %s is %s from %s to %s, so there is nothing to bisect: check the range, or look for a change of machine or driver",
			whole.Series, whole.Status, result.ShortCommit(commits[0]), result.ShortCommit(commits[len(commits)-1]))
	}
	// From here on a commit is slow if it has half of that slowdown.
	b.picks, b.only = result.Selector{Benchmark: whole.Benchmark, Params: whole.Params, Metric: whole.Metric}, seriesBySuite{whole.Suite: {whole.Series}}
	half := 100 * math.Abs(math.Sqrt(max(1+whole.Change.Percent/100, 0))-1)
	b.policy.Rules = append(b.policy.Rules, gate.Rule{Tiers: gate.Tiers{Low: half}})

	changes := map[string]*gate.Change{}
	low, high, err := narrow(ctx, m.log, commits, func(commit string) (gate.Finding, error) {
		f, err := b.compare(ctx, good, commit)
		changes[commit] = f.Change
		return f, err
	})
	if err != nil {
		return nil, err
	}
	last := whole
	if low > 0 || high < len(commits)-1 {
		if last, err = b.confirm(ctx, commits[low], commits[high]); err != nil {
			return nil, err
		}
	}
	culprit := &Culprit{Series: whole.Series, Commits: commits[low+1 : high+1], Subject: m.place.Repo.Subject(ctx, commits[high]),
		LastGood: commits[low], Change: last.Change, Confirmed: last.Status == gate.Regressed, good: commits[0]}
	if earlier := changes[commits[low]]; earlier != nil && isPastThreshold(earlier, whole) {
		culprit.earlier = earlier
	}
	return culprit, nil
}

// isPastThreshold reports whether all of a change's interval is a regression of the finding's series.
func isPastThreshold(change *gate.Change, f gate.Finding) bool {
	if f.Better == result.Higher {
		return -change.High >= f.Threshold
	}
	return change.Low >= f.Threshold
}

// suspectCommits returns the good commit, then each one up to the bad.
func (m *Measurer) suspectCommits(ctx context.Context, s *Search) ([]string, error) {
	if m.place.Repo == nil {
		return nil, errors.New("bisect needs a git repository: run it in a clone")
	}
	if s.Good == "" {
		if err := m.aimAtOpenRegression(ctx, s); err != nil {
			return nil, err
		}
	} else if s.Bad == "" {
		s.Bad = "HEAD"
	}
	good, bad := m.place.Repo.Commit(ctx, s.Good), m.place.Repo.Commit(ctx, s.Bad)
	if good == "" || bad == "" || good == bad || m.place.Repo.MergeBase(ctx, good, bad) != good {
		return nil, fmt.Errorf("%q and %q are not a commit and a later one in this repository: check --good and --bad", s.Good, s.Bad)
	}
	between, err := m.place.Repo.Between(ctx, good, bad)
	return append([]string{good}, between...), err
}

// aimAtOpenRegression narrows the search to the worst that the selected series have on main.
func (m *Measurer) aimAtOpenRegression(ctx context.Context, s *Search) error {
	account, err := history.Of(m.log, m.place, m.storage, m.settings.Policy()).Selected(ctx, s.Selector)
	if err != nil || len(account.Events) == 0 || !account.Events[0].Stands() {
		return errors.Join(err, errors.New("no such series has an open regression on main: give the range with --good and --bad"))
	}
	found, step := account.Events[0].Of, account.Events[0].Step
	s.Selector = result.Selector{Benchmark: found.Benchmark, Params: found.Params, Metric: found.Metric}
	s.Good, s.Bad = step.LastBefore, cmp.Or(s.Bad, step.FirstAfter)
	if _, err := m.settings.FindSuite(found.Suite); err == nil && len(s.Suites) == 0 {
		s.Suites = []string{found.Suite}
	}
	return nil
}

// narrow returns the last commit known to be good, and the first known to be slow.
func narrow(ctx context.Context, log project.Log, commits []string, compare func(commit string) (gate.Finding, error)) (low, high int, err error) {
	high = len(commits) - 1
	skipped := map[int]bool{}
	for {
		next := middlemost(low, high, skipped)
		if next < 0 {
			return low, high, nil
		}
		f, err := compare(commits[next])
		switch {
		case ctx.Err() != nil:
			return 0, 0, context.Cause(ctx)
		case err != nil || f.Change == nil:
			skipped[next] = true
			log.Printf("Skipping %s, which cannot be measured: %.200v", result.ShortCommit(commits[next]), err)
		case isSlow(f):
			high = next
		default:
			low = next
		}
	}
}

// isSlow goes by the estimate where the limits ended an undecided comparison.
func isSlow(f gate.Finding) bool {
	worseBy := f.Change.Percent
	if f.Better == result.Higher {
		worseBy = -worseBy
	}
	return f.Status == gate.Regressed || f.Status == gate.Unstable && worseBy >= f.Threshold
}

// middlemost returns the place between low and high that is nearest to their middle and not skipped, or -1.
func middlemost(low, high int, skipped map[int]bool) int {
	offCentre := func(i int) float64 { return math.Abs(float64(2*i - low - high)) }
	best := -1
	for i := low + 1; i < high; i++ {
		if !skipped[i] && (best < 0 || offCentre(i) < offCentre(best)) {
			best = i
		}
	}
	return best
}

func (b *bisection) confirm(ctx context.Context, lastGood, firstBad string) (gate.Finding, error) {
	before, err := b.checkOut(ctx, lastGood, result.Reference, b.suites)
	if err != nil {
		return gate.Finding{}, err
	}
	defer b.removeCheckout(ctx, before)
	return b.compare(ctx, before, firstBad)
}

// compare returns the worst of the picked series at a commit, against base.
func (b *bisection) compare(ctx context.Context, base *checkout, commit string) (gate.Finding, error) {
	change, err := b.checkOut(ctx, commit, result.Experiment, b.suites)
	if err != nil {
		return gate.Finding{}, err
	}
	defer b.removeCheckout(ctx, change)
	in, log := gate.Input{Policy: b.policy}, b.log
	judge := func(maxPairs int) (*gate.Verdict, error) {
		in.Policy.MaxPairs = maxPairs
		v, err := gate.Judge(in)
		if err == nil {
			v.Series = slices.DeleteFunc(v.Series, func(f gate.Finding) bool { return !b.picks.Matches(f.Testbed, f.Series) })
		}
		if err == nil && maxPairs > 0 && len(v.Series) > 0 && v.Series[0].Status == gate.Suspect {
			log.Printf("After %s it is %s.", display.Count(v.Series[0].Pairs, "pair", "pairs"), render.ChangeWithInterval(v.Series[0].Change))
		}
		return v, err
	}
	b.log.Printf("Measuring %s beside %s.", result.ShortCommit(commit), result.ShortCommit(base.commit))
	restoreLog := b.silence()
	pairs := pairing{Measurer: b.Measurer, change: change, base: base, in: &in, keep: func(runs ...result.Run) { in.Runs = append(in.Runs, runs...) }}
	outOfTime, err := pairs.until(ctx, b.only, judge)
	restoreLog()
	if outOfTime {
		b.log.Printf("The time for this commit ran out after %d pairs, so it is judged on those. --pair-budget allows more.", pairs.pairs)
	}
	if err != nil {
		return gate.Finding{}, err
	}
	v, err := judge(0)
	if err != nil {
		return gate.Finding{}, err
	}
	if len(v.Series) == 0 {
		return gate.Finding{}, fmt.Errorf("the suites measure nothing that matches %q", b.picks.Benchmark)
	}
	f := v.Series[0]
	if f.Change == nil {
		return f, fmt.Errorf("%s is %s at %s. %s", f.Series, f.Status, result.ShortCommit(commit), f.Reason)
	}
	b.log.Printf("%s against %s: %s %s in %d pairs", result.ShortCommit(commit), result.ShortCommit(base.commit), f.Series, render.ChangeWithInterval(f.Change), f.Pairs)
	return f, nil
}

// WriteCulprit says which commit a bisection found, and how sure that is.
func WriteCulprit(w io.Writer, c *Culprit) error {
	answer := fmt.Sprintf("The first slow commit is %s %s", c.Commits[0], display.Clean(c.Subject))
	if len(c.Commits) > 1 {
		answer = "The first slow commit is one of these, of which only the last could be measured:\n  " + strings.Join(c.Commits, "\n  ")
	}
	answer += fmt.Sprintf("\n%s: %s against %s\n", display.Clean(c.Series.String()), render.ChangeWithInterval(c.Change), result.ShortCommit(c.LastGood))
	if !c.Confirmed {
		answer += "Measured afresh, that is not clearly half of the whole slowdown, which may have come in several steps.\n"
	}
	if c.earlier != nil {
		answer += fmt.Sprintf("But %s is already %s against %s. To find that slowdown too, bisect again with --good %[3]s --bad %[1]s.\n",
			result.ShortCommit(c.LastGood), render.ChangeWithInterval(c.earlier), result.ShortCommit(c.good))
	}
	_, err := io.WriteString(w, answer)
	return err
}
