package scaffold

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

// suite is a first guess at the team's own.
type suite struct {
	Name, About string
	Lines       []string // of its command
}

var (
	benchScript = regexp.MustCompile(`^((bench|benchmarks?|perf|scripts|tools)/)?(run_)?bench\w*\.(py|sh)$|^(bench|benchmarks?|perf)/(run|main)\.(py|sh)$`)
	trainScript = regexp.MustCompile(`^((src|scripts|tools)/)?train\w*\.py$`)
	benchTarget = regexp.MustCompile(`(?m)^(bench|benchmarks?|perf):`)
	testTarget  = regexp.MustCompile(`(?m)^test:`)
	pythonTest  = regexp.MustCompile(`(^|/)test_[^/]*\.py$`)
	csvHeader   = regexp.MustCompile(`\bbenchmark,[\w,]*\bvalue\b`)
)

// ownSuite looks for benchmarks and, failing those, for tests or a training script to time. It is nil if there are none.
func (r repository) ownSuite(ctx context.Context, command string) *suite {
	if command != "" {
		return &suite{"own", "Your own code.", strings.Split(strings.TrimSpace(command), "\n")}
	}
	if len(r.Grep(ctx, []string{"func Benchmark"}, "*_test.go")) > 0 && r.first("go.mod") != "" {
		return &suite{"benchmarks", "The module's Go benchmarks.", []string{"go test -run '^$' -bench . -count 5 ./..."}}
	}
	scripts := r.matching(benchScript)
	if i := slices.IndexFunc(scripts, func(name string) bool { return csvHeader.MatchString(r.read(name)) }); i >= 0 {
		return &suite{"benchmarks", "Your own code: " + scripts[i] + " prints its results.", []string{commandFor(scripts[i])}}
	}
	makefile := r.read("Makefile")
	switch target := benchTarget.FindStringSubmatch(makefile); {
	case target != nil:
		return timed("benchmarks", "make "+target[1])
	case len(scripts) > 0:
		return timed("benchmarks", commandFor(scripts[0]))
	case testTarget.MatchString(makefile):
		return timed("tests", "make test")
	case len(r.matching(pythonTest)) > 0:
		return timed("tests", "python3 -m pytest -q")
	case len(r.matching(trainScript)) > 0:
		guess := timed("train", commandFor(r.matching(trainScript)[0]))
		guess.About = "Give the script arguments that stop it after a few steps. " + guess.About
		return guess
	}
	return nil
}

func commandFor(script string) string {
	return map[string]string{".py": "python3 ", ".sh": "bash "}[path.Ext(script)] + script
}

// timed measures a command whose output gatehouse may not be able to read.
func timed(name, command string) *suite {
	return &suite{name, "This times all of `" + command + "`. For finer results, have it print a CSV row for each benchmark.", []string{
		"set -e",
		"start=$(date +%s%N)",
		command + " >&2",
		"echo benchmark,unit,value",
		`echo "` + name + `,ns,$(($(date +%s%N) - start))"`,
	}}
}
