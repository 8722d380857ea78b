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
	Script      string   // in place of a command
}

var (
	benchScript = regexp.MustCompile(`^((bench|benchmarks?|perf|scripts|tools)/)?(run_)?bench\w*\.(py|sh)$|^(bench|benchmarks?|perf)/(run|main)\.(py|sh)$`)
	trainScript = regexp.MustCompile(`^([\w-]+/)?((pre)?train|finetune)\w*\.py$|^main\.py$`)
	trainsTorch = regexp.MustCompile(`\.backward\(|Trainer\(|\.optim\b`)
	benchTarget = regexp.MustCompile(`(?m)^(bench|benchmarks?|perf):`)
	testTarget  = regexp.MustCompile(`(?m)^test:`)
	pythonTest  = regexp.MustCompile(`(^|/)test_[^/]*\.py$`)
	csvHeader   = regexp.MustCompile(`\bbenchmark,[\w,]*\bvalue\b`)
)

// ownSuite looks for benchmarks and, failing those, for a training script or tests to time. It is nil if there are none.
func (r repository) ownSuite(ctx context.Context, command string) *suite {
	if command != "" {
		return &suite{Name: "own", About: "Your own code.", Lines: strings.Split(strings.TrimSpace(command), "\n")}
	}
	if len(r.Grep(ctx, []string{"func Benchmark"}, "*_test.go")) > 0 && r.first("go.mod") != "" {
		return &suite{Name: "benchmarks", About: "The module's Go benchmarks.", Lines: []string{"go test -run '^$' -bench . -count 5 ./..."}}
	}
	scripts := r.matching(benchScript)
	if i := slices.IndexFunc(scripts, func(name string) bool { return csvHeader.MatchString(r.read(name)) }); i >= 0 {
		return &suite{Name: "benchmarks", About: "Your own code: " + scripts[i] + " prints its results.", Lines: []string{commandFor(scripts[i])}}
	}
	makefile, training := r.read("Makefile"), r.trainingScript()
	switch target := benchTarget.FindStringSubmatch(makefile); {
	case target != nil:
		return timed("benchmarks", "make "+target[1])
	case len(scripts) > 0:
		return timed("benchmarks", commandFor(scripts[0]))
	case training != "":
		return &suite{Name: "train", Script: training,
			About: "This times some fifty steps of the script's optimizer, and then stops it. Add the arguments that it needs."}
	case testTarget.MatchString(makefile):
		return timed("tests", "make test")
	case len(r.matching(pythonTest)) > 0:
		return timed("tests", "python3 -m pytest -q")
	}
	return nil
}

// trainingScript prefers one that is named for training, and then the shortest path.
func (r repository) trainingScript() string {
	names := r.matching(trainScript)
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	if i := slices.Index(names, "main.py"); i >= 0 {
		names = append(slices.Delete(names, i, i+1), "main.py")
	}
	if i := slices.IndexFunc(names, func(name string) bool { return trainsTorch.MatchString(r.read(name)) }); i >= 0 {
		return names[i]
	}
	return ""
}

func commandFor(script string) string {
	return map[string]string{".py": "python3 ", ".sh": "bash "}[path.Ext(script)] + script
}

// timed measures a command whose output gatehouse may not be able to read.
func timed(name, command string) *suite {
	return &suite{Name: name, About: "This times all of `" + command + "`. For finer results, have it print a CSV row for each benchmark.", Lines: []string{
		"set -e",
		"start=$(date +%s%N)",
		command + " >&2",
		"echo benchmark,unit,value",
		`echo "` + name + `,ns,$(($(date +%s%N) - start))"`,
	}}
}
