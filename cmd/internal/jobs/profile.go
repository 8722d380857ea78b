package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"gatehouse/gate"
	"gatehouse/gate/attribution"
	"gatehouse/internal/secrets"
	"gatehouse/runners"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/calltree"
	"gatehouse/warehouse/traces"
)

const (
	mostProfiledSuites = 3
	// A short measurement is mostly start-up, which varies too much for a limit to go by.
	shortestProfileBudget = time.Minute
)

// notOfSteps are the metrics that a profile of warm steps says nothing about.
var notOfSteps = []string{result.StartUpMetric, "compile_time", "first_call_time", "model_size",
	"checkpoint_size", "checkpoint_time", "restore_time", "recovery_time"}

func isOfMemory(f gate.Finding) bool {
	unit, _, _ := strings.Cut(f.Unit, "/")
	return f.Better == result.Lower && (unit == "B" || unit == "allocs")
}

func isOfTime(f gate.Finding) bool {
	return f.Unit == "s" || strings.HasSuffix(f.Unit, "/s") && f.Better == result.Higher
}

// toProfile picks each suite's worst benchmark, with its worst series of time and of memory.
func toProfile(v *gate.Verdict) (picked [][]gate.Finding) {
	for _, f := range v.Series {
		explicable := (isOfTime(f) || isOfMemory(f)) && !slices.Contains(notOfSteps, f.Metric)
		if f.Status != gate.Regressed || !f.Blocking || !explicable {
			continue
		}
		i := slices.IndexFunc(picked, func(of []gate.Finding) bool { return of[0].Suite == f.Suite })
		if i < 0 {
			picked = append(picked, []gate.Finding{f})
		} else if worst := picked[i][0]; len(picked[i]) == 1 && sameCase(worst.Series, f.Series) && isOfMemory(worst) != isOfMemory(f) {
			picked[i] = append(picked[i], f)
		}
	}
	return picked[:min(len(picked), mostProfiledSuites)]
}

func sameCase(a, b result.Series) bool {
	return a.Benchmark == b.Benchmark && maps.Equal(a.Params, b.Params)
}

// explain profiles the confirmed regressions. It only adds to the verdict, whatever goes wrong.
func (r *changeCheck) explain(ctx context.Context, v *gate.Verdict) {
	if !*cmp.Or(r.settings.File.Profile, new(true)) {
		return
	}
	var plain, last time.Duration
	for _, took := range r.plain {
		plain += took
	}
	budget := cmp.Or(r.settings.File.ProfileBudget, max(plain, shortestProfileBudget))
	deadline := time.Now().Add(budget)
	var accounts []attribution.Account
	for _, findings := range toProfile(v) {
		f, start := findings[0], time.Now()
		base := cmp.Or(r.bases[f.Pinned], r.bases[""])
		if base == nil || time.Until(deadline) < last || !r.affords(f.Suite, 1) {
			continue
		}
		limit := time.Until(deadline)
		if own := r.budgets[f.Suite]; own != nil {
			limit = min(limit, own.budget-own.spent)
		}
		r.log.Printf("Profiling %s on both sides.", f.Benchmark)
		found, err := r.profileWithin(ctx, limit, base, findings)
		last = time.Since(start)
		switch {
		case errors.Is(err, runners.ErrNoProfiler):
			r.log.Printf("Not profiled: %v.", err)
		case err != nil:
			why, _, _ := strings.Cut(secrets.MaskOutput(err.Error()), "\n")
			found = []attribution.Account{{Missing: fmt.Sprintf("%.300s.", strings.TrimSuffix(why, "."))}}
			r.log.Printf("Not profiled: %s", found[0].Missing)
		default:
			r.log.Printf("Profiling took %.1f s, and measuring the suite once %.1f s.", last.Seconds(), r.plain[f.Suite].Seconds())
		}
		for i, account := range found {
			account.Testbed, account.Suite, account.Series = f.Testbed, f.Suite, findings[i].Series
			accounts = append(accounts, account)
		}
	}
	v.Explain(accounts...)
}

// profileWithin returns an account for each finding.
func (r *changeCheck) profileWithin(ctx context.Context, limit time.Duration, base *checkout, findings []gate.Finding) (accounts []attribution.Account, err error) {
	defer r.silence()()
	late := fmt.Errorf("it took over %s: allow more with profile_budget", limit.Round(time.Second))
	ctx, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()
	defer func() {
		// The measured code has had a hand in what is read, and the verdict has yet to be written.
		if cause := recover(); cause != nil {
			accounts, err = nil, fmt.Errorf("it cannot be read: %v", cause)
		} else if err != nil {
			accounts, err = nil, cmp.Or(context.Cause(ctx), err)
		}
	}()
	request := runners.ProfileRequest{Roots: [2]string{base.tree.Root, r.place.Repo.Root}, Within: limit, Plain: r.plain[findings[0].Suite],
		OfMemory: !slices.ContainsFunc(findings, isOfTime)}
	if request.Folder, err = os.MkdirTemp(r.options.TempDir, "gatehouse-profile-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(request.Folder)
	both, err := r.profileBoth(ctx, base, findings[0], request)
	if err != nil {
		return nil, err
	}
	var trees [2]*calltree.Tree
	var kept [2]string
	for i, side := range both {
		if kept[i], err = r.Traces.Keep(ctx, side.Files[0], findings[0].Suite, i == 0); err != nil {
			return nil, err
		}
		if trees[i], err = traces.Read(ctx, request.Roots[i], side.Files...); err != nil {
			return nil, err
		}
	}
	diff := r.place.Repo.Diff(ctx, base.commit)
	for _, f := range findings {
		change := changeOf(f, r.firstResults(f, true), r.firstResults(f, false))
		change.Diff, change.Per, change.Repeats = diff, both[1].Per, both[1].Repeats
		account := attribution.Compare(trees[0], trees[1], change)
		account.Traces = attribution.Traces{Old: kept[0], New: kept[1]}
		accounts = append(accounts, account)
	}
	return accounts, nil
}

func (r *changeCheck) profileBoth(ctx context.Context, base *checkout, f gate.Finding, request runners.ProfileRequest) ([2]runners.Profiled, error) {
	suite := r.change.suites[slices.IndexFunc(r.change.suites, func(s suitefile.Suite) bool { return s.Name == f.Suite })]
	cells, _ := suite.Cells() // which have been measured, and so are valid
	cell, series, known := r.memory.Find(cells, f.Series)
	key := cellKey{suite.Name, cell.String()}
	old, found := base.find(key)
	if !known || !found {
		return [2]runners.Profiled{}, errors.New("the base commit does not have the benchmark")
	}
	request.Series, request.OneByOne, request.Measured = series, r.whole[key], r.firstResults(f, false)
	return runners.Profile(ctx, runners.Pair{SetupOnce: suite.SetupOnce && old.suite.SetupOnce,
		Sides: [2]runners.Side{r.sideOf(ctx, old, nil), r.sideOf(ctx, cellOf{r.change, suite, cell}, nil)}}, request)
}

// firstResults are those of one side's first measurement of the finding's benchmark.
func (r *changeCheck) firstResults(f gate.Finding, ofBase bool) []result.Result {
	for _, run := range r.measured {
		results := slices.DeleteFunc(slices.Clone(run.Results), func(res result.Result) bool { return !sameCase(res.Series, f.Series) })
		if (run.Role == result.Reference) == ofBase && run.Suite == f.Suite && len(results) > 0 {
			return results
		}
	}
	return nil
}

// changeOf says what was measured, which the parts of an account add up to.
func changeOf(f gate.Finding, base, changed []result.Result) attribution.Change {
	switch {
	case isOfMemory(f):
		return attribution.Change{OfMemory: true}
	case f.Baseline == nil || f.Value == nil || *f.Baseline <= 0 || *f.Value <= 0:
		return attribution.Change{}
	case f.Unit == "s":
		return attribution.Change{Slowdown: *f.Value / *f.Baseline, Seconds: *f.Baseline}
	}
	change := attribution.Change{Slowdown: *f.Baseline / *f.Value}
	for _, related := range f.Related {
		if related.Metric == "step_time" && related.Baseline != nil {
			change.Seconds = *related.Baseline
		}
	}
	// Batches may differ a little in their tokens from run to run.
	const sameWork = 0.03
	work := attribution.Pair{Old: workInStep(base, f.Metric), New: workInStep(changed, f.Metric)}
	if work.Old > 0 && work.New > 0 && math.Abs(work.Change()) > sameWork*work.Old {
		change.Work = work
	}
	return change
}

// workInStep is one run's throughput times its step's time, or 0 if it lacks either.
func workInStep(results []result.Result, throughput string) float64 {
	values := map[string]float64{}
	for _, res := range results {
		values[res.Metric] = *cmp.Or(res.Value, new(0.0))
	}
	return values[throughput] * values["step_time"]
}
