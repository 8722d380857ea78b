package runners

import (
	"cmp"
	"context"
	_ "embed" // the script that `go test` runs its binaries through
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/paths"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

//go:embed command_gotest.sh
var goTestHook []byte

const (
	// Go takes 100 samples a second, and with under 200 a small change does not show.
	shortestGoProfile, longestGoProfile = 2 * time.Second, 5 * time.Second
	// Noting every allocation can make a benchmark this many times as slow.
	allocationCost = 50
	// Noting one in so many bytes does not disturb a profile of time.
	sampledHeapBytes = 32 << 10
)

var errNoGoTest = errors.New("the command does not run go test")

func (t commandEngine) isGoBenchmark(series result.Series) bool {
	return strings.HasPrefix(series.Benchmark, "Benchmark") && (series.Params["pkg"] != "" || strings.Contains(t.Command, "go test"))
}

// profileGo runs the command as it is, and changes the flags of the test binaries that `go test` starts.
// Given to `go test` itself, -cpuprofile would refuse several packages and leave a binary in the checkout.
func (t commandEngine) profileGo(ctx context.Context, r ProfileRequest, folder string) (Profiled, error) {
	flags, profiled := goProfileFlags(r, folder)
	hook := filepath.Join(folder, "exec")
	err := errors.Join(os.WriteFile(hook, goTestHook, 0o700), os.Symlink(hook, filepath.Join(folder, "go")),
		os.WriteFile(filepath.Join(folder, "flags"), []byte(strings.Join(flags, "\n")+"\n"), 0o600))
	if err != nil {
		return Profiled{}, err
	}
	t.environment = append(t.environment, "GATEHOUSE_GO_PACKAGE="+r.Series.Params["pkg"], `GATEHOUSE_GO_EXEC="-exec='`+hook+`'"`)
	// GOFLAGS reaches a go that is not found through PATH.
	prologue := `if GATEHOUSE_GO=$(command -v go); then GOFLAGS=$(go env GOFLAGS); PATH=` + process.Quote(folder) + `:$PATH; fi
export GATEHOUSE_GO GOFLAGS="${GOFLAGS-} $GATEHOUSE_GO_EXEC"
`
	// What follows go test in the command may well miss the other benchmarks' results.
	failure := succeed(ctx, t.job(process.Command{Args: shell(prologue + t.Command)}), "the command")
	switch {
	case paths.Exists(filepath.Join(folder, "done")):
		return profiled, nil
	case failure != nil:
		return Profiled{}, failure
	case paths.Exists(filepath.Join(folder, "log")):
		return Profiled{}, fmt.Errorf("go test did not run %s", r.Series.Benchmark)
	}
	return Profiled{}, errNoGoTest
}

// goProfileFlags give both sides the same number of operations, so that a benchmark's set-up cancels.
func goProfileFlags(r ProfileRequest, folder string) ([]string, Profiled) {
	operation, reportsMemory := time.Second.Seconds(), false
	for _, measured := range r.Measured {
		if measured.Metric == "time" && measured.Value != nil && *measured.Value > 0 {
			operation = *measured.Value
		}
		reportsMemory = reportsMemory || measured.Metric == "B/op"
	}
	operations := min(max(r.Plain/2, shortestGoProfile), longestGoProfile).Seconds() / operation
	profiled := Profiled{Per: "operation"}
	flags := []string{"-test.run=^$", "-test.count=1", "-test.v=false", "-test.cpu=" + cmp.Or(r.Series.Params["procs"], "1"), "-test.bench=" + goPattern(r.Series)}
	write := func(kind string) {
		file := filepath.Join(folder, kind+".pprof")
		flags, profiled.Files = append(flags, "-test."+kind+"profile="+file), append(profiled.Files, file)
	}
	heapBytes := sampledHeapBytes
	if r.OfMemory {
		operations, heapBytes = operations/allocationCost, 1
	} else {
		write("cpu")
	}
	if r.OfMemory || reportsMemory {
		write("mem")
		flags = append(flags, fmt.Sprint("-test.memprofilerate=", heapBytes))
	}
	profiled.Repeats = min(math.Ceil(operations), math.MaxInt32)
	return append(flags, fmt.Sprintf("-test.benchtime=%.0fx", profiled.Repeats)), profiled
}

// goPattern matches a series' benchmark, level by level. The series does not say at which levels its parameters stood.
func goPattern(series result.Series) string {
	params := maps.Clone(series.Params)
	delete(params, "pkg")
	delete(params, "procs")
	parts, settings := nameParts(result.Series{Benchmark: series.Benchmark, Params: params}, "=")
	levels := []string{"^" + parts[0] + "$"}
	for level := 1; level < len(parts)+len(settings); level++ {
		possible := parts[max(level-len(settings), 1):min(level+1, len(parts))]
		levels = append(levels, "^("+strings.Join(slices.Concat(possible, settings), "|")+")$")
	}
	return strings.Join(levels, "/")
}

// nameParts are the patterns of what stood between the slashes of a benchmark's name: its own parts in order, and its parameters.
func nameParts(series result.Series, equals string) (parts, settings []string) {
	for _, name := range slices.Sorted(maps.Keys(series.Params)) {
		settings = append(settings, regexp.QuoteMeta(name+equals+series.Params[name]))
	}
	return strings.Split(regexp.QuoteMeta(series.Benchmark), "/"), settings
}
