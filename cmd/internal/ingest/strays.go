package ingest

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// The script that runs a benchmark, and the page that explains it, quote its output without being results.
var (
	projectFile = regexp.MustCompile(`(?i)^(?:readme|licen[cs]e|changelog|contributing|notice)(?:\.\w+)?$|^(?:makefile|dockerfile)$|` +
		`\.(?:py|ipynb|sh|bash|sbatch|slurm|go|rs|c|cc|cpp|cu|h|hpp|ts|css|html?|svg|ya?ml|toml|patch|diff)$`)
	document = regexp.MustCompile(`(?i)\.(?:md|markdown|rst|adoc)$`)
)

func isProjectFile(path string) bool { return projectFile.MatchString(filepath.Base(path)) }

func isDocument(path string) bool { return document.MatchString(path) }

// notResults is the reason to pass over a file that lies among results.
type notResults struct{ error }

func (notResults) Is(target error) bool { return target == formats.ErrUnknownFormat }

// readDocument takes a page for results only if it reads well and has a measurement, as llama-bench's Markdown does.
func readDocument(p *project.Project, options formats.Options, path string, page io.Reader) ([]result.Run, error) {
	var warnings []error
	options.Warn = func(warning error) { warnings = append(warnings, warning) }
	runs, err := options.Read(path, page)
	if err != nil {
		return nil, notResults{err}
	}
	if !slices.ContainsFunc(runs, func(run result.Run) bool {
		return slices.ContainsFunc(run.Results, func(res result.Result) bool { return res.Value != nil })
	}) {
		return nil, notResults{fmt.Errorf("%s: it is a page with no measurement: name it by itself if it shows a failed benchmark", path)}
	}
	for _, warning := range warnings {
		p.Warn(warning)
	}
	return runs, nil
}

// warnOfLookalikes speaks up when two files of one commit give a series values too far apart for repeats of one benchmark.
func warnOfLookalikes(p *project.Project, sources []source) {
	const factor = 2
	type measured struct {
		path  string
		value float64
	}
	occasion := func(run *result.Run) string {
		return fmt.Sprint(run.Testbed, "\n", run.Commit, "\n", run.Role, "\n", run.Suite)
	}
	firstFile, shared := map[string]string{}, map[string]map[string]measured{}
	for _, s := range sources {
		for i := range s.runs {
			if key := occasion(&s.runs[i]); firstFile[key] == "" {
				firstFile[key] = s.path
			} else if firstFile[key] != s.path {
				shared[key] = map[string]measured{}
			}
		}
	}
	for _, s := range sources {
		for i, run := range s.runs {
			seen := shared[occasion(&s.runs[i])]
			for _, res := range run.Results {
				if seen == nil || res.Value == nil || res.Restates != "" || *res.Value <= 0 {
					continue
				}
				if first, ok := seen[res.Key()]; !ok {
					seen[res.Key()] = measured{s.path, *res.Value}
				} else if first.path != s.path && max(first.value, *res.Value) > factor*min(first.value, *res.Value) {
					p.Warn(fmt.Errorf("%s and %s count as repeats of %s, though one value is over twice the other: "+
						`if they measure different things, give each its own --benchmark or --add-param, or its own entry under "imports"`, first.path, s.path, res.Series))
					return
				}
			}
		}
	}
}

// occasionInName matches a date, or a commit that has a letter among its digits.
var occasionInName = regexp.MustCompile(`(?:^|[\W_])(?:(20\d\d-?[01]\d-?[0-3]\d)|([0-9a-f]{7,12}|[0-9a-f]{40})(?:[\W_]|$))`)

func occasionOf(path string) string {
	for _, match := range occasionInName.FindAllStringSubmatch(path, -1) {
		if match[1] != "" || strings.ContainsAny(match[2], "abcdef") {
			return match[1] + match[2]
		}
	}
	return ""
}

// warnOfArchive speaks up when files that are named after several dates or commits all got the present commit.
func warnOfArchive(p *project.Project, sources []source) {
	first := ""
	for _, s := range sources {
		if p.Commit != "" || occasionOf(s.path) == "" || len(s.runs) == 0 || s.runs[0].Commit != p.Place.Commit {
			continue
		}
		if first = cmp.Or(first, s.path); occasionOf(first) != occasionOf(s.path) {
			p.Warn(fmt.Errorf("%s and %s are named after different dates or commits, but both count as results of the present commit: "+
				"to build a history, ingest each file with its own --commit and --time", first, s.path))
			return
		}
	}
}
