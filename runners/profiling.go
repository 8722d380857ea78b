package runners

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatehouse/internal/paths"
	"gatehouse/internal/stats"
	"gatehouse/native/bench"
	"gatehouse/warehouse/result"
)

// ProfileRequest says what to profile on both sides of a Pair.
type ProfileRequest struct {
	Series   result.Series   // the one to explain, as the engine reports it
	Measured []result.Result // what side 1 measured for its benchmark and parameters
	OfMemory bool            // only memory is to be explained, so time may be distorted
	Roots    [2]string       // of each side's repository
	Folder   string          // takes the files
	Within   time.Duration   // from now until the caller gives up
	Plain    time.Duration   // what measuring the suite once took
	OneByOne bool            // the sides must not be alive together
}

// Profiled is one side's profile.
type Profiled struct {
	Files []string // for traces.Read
	// A profile without steps holds so many of Per, which is "operation" or "run".
	Per     string
	Repeats float64

	sparse bool // it has too few samples to show what grew
}

// ErrNoProfiler says that a suite is of a kind that cannot be profiled.
var ErrNoProfiler = errors.New("this kind of suite has no profiler")

// Profile runs one benchmark of both sides under a profiler. Side 0 is the older.
func Profile(ctx context.Context, p Pair, r ProfileRequest) (both [2]Profiled, _ error) {
	var folders [2]string
	for i := range p.Sides {
		folders[i] = filepath.Join(r.Folder, strconv.Itoa(i))
		if err := os.Mkdir(folders[i], 0o777); err != nil {
			return both, err
		}
		o := &p.Sides[i].Options
		o.Only, o.Live, o.Telemetry = []result.Series{r.Series}, nil, Telemetry{Off: true}
		o.recording = &bench.Recording{Checkout: paths.Resolved(r.Roots[i]), Folder: folders[i], Steps: stepsToRecord(r.Measured), Limit: r.Within / 4, Heap: r.OfMemory}
	}
	tasks, errs := p.tasks()
	if err := cmp.Or(errs[0], errs[1]); err != nil {
		return both, err
	}
	switch {
	case tasks[0].Command != "" && tasks[1].Command != "":
		return profileCommands(ctx, p, r, folders)
	case !tasks[0].canRecord() || !tasks[1].canRecord():
		return both, ErrNoProfiler
	}
	var measured [2]Measured
	if !r.OneByOne && p.CanTakeTurns() {
		measured = MeasureInTurns(ctx, p)
	} else {
		for _, i := range p.oneByOne() {
			measured[i].Run, measured[i].Err = Measure(ctx, p.Sides[i].Suite, p.Sides[i].Options)
		}
	}
	waits := [2][]float64{collectiveSeconds(tasks[0].recording), collectiveSeconds(tasks[1].recording)}
	for i, side := range measured {
		if len(waits[i]) == 0 {
			return both, whyNoTrace(side)
		}
		both[i].Files = []string{tasks[i].recording.Trace(rankAtFault(waits))}
	}
	return both, nil
}

func (t task) canRecord() bool {
	onThisHost := !slices.ContainsFunc(t.Group.Hosts, func(host string) bool { return host != "localhost" })
	onLibtorch := t.Builtin == "training" || t.Builtin == "inference" || t.Builtin == "operators" && strings.HasPrefix(t.Only[0].Benchmark, "torch/")
	return onThisHost && (onLibtorch || t.inPython())
}

// oneByOne orders the sides so that a setup that is still in force is used before the other's undoes it.
func (p Pair) oneByOne() []int {
	if p.Sides[1].Options.SkipSetup {
		return []int{1, 0}
	}
	return []int{0, 1}
}

func profileCommands(ctx context.Context, p Pair, r ProfileRequest, folders [2]string) (both [2]Profiled, err error) {
	tasks, _ := p.tasks()
	if (tasks[0].ProfileOutput == "") != (tasks[1].ProfileOutput == "") {
		return both, errors.New("only one side has `profile_output`")
	}
	watch, err := tasks[0].watch(ctx)
	if err != nil {
		return both, err
	}
	defer watch.stop()
	for _, i := range p.oneByOne() {
		if tasks[i].needsSetup() {
			if err := tasks[i].setUp(ctx); err != nil {
				return both, err
			}
		}
		if both[i], err = (commandEngine{tasks[i]}).profile(ctx, r, folders[i]); err != nil {
			return both, err
		}
	}
	if both[1].sparse {
		return both, errors.New("the command spends too little time on the CPU to be sampled")
	}
	return both, nil
}

func whyNoTrace(side Measured) error {
	if side.Err != nil {
		return side.Err
	}
	if len(side.Run.Results) == 0 {
		return errors.New("one side does not have the benchmark")
	}
	return errors.New(cmp.Or(side.Run.Results[0].Message, "the worker wrote none"))
}

// collectiveSeconds has a figure for each rank whose trace is whole.
func collectiveSeconds(r *bench.Recording) (byRank []float64) {
	for {
		text, _ := os.ReadFile(r.Collectives(len(byRank)))
		seconds, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return byRank
		}
		byRank = append(byRank, seconds)
	}
}

// rankAtFault is the one whose time in collectives rose least. On the others, its added work shows only as waiting.
func rankAtFault(waits [2][]float64) (fault int) {
	rise := func(rank int) float64 { return waits[1][rank] - waits[0][rank] }
	for rank := range min(len(waits[0]), len(waits[1])) {
		if rise(rank) < rise(fault) {
			fault = rank
		}
	}
	return fault
}

const (
	usualSteps, fewestSteps = 10, 3
	// In seconds. Less is noisy, and more makes a trace of gigabytes.
	shortestRecorded, longestRecorded = 0.2, 3
)

// stepsToRecord covers whole periods of any periodic work, within the steps that the code is known to have.
func stepsToRecord(measured []result.Result) int {
	i := slices.IndexFunc(measured, func(r result.Result) bool { return r.Unit == "s" && len(r.Samples) > 1 })
	if i < 0 {
		return usualSteps
	}
	seconds := measured[i].Samples
	pace := stats.Pace(seconds)
	steps, period := max(min(usualSteps, longestRecorded/pace.Mean), shortestRecorded/pace.Mean, fewestSteps), max(pace.Period, 1)
	periods := math.Ceil(min(steps, float64(len(seconds))) / float64(period))
	return min(int(periods), len(seconds)/period) * period
}
