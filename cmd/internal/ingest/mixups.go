package ingest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// counter matches what tells the repeats of one benchmark apart in a path.
var counter = regexp.MustCompile(`(?i)(?:\b|_)(?:run|rep|repeat|attempt|trial|try|seed|job|node|host)?\d+(?:\b|_)`)

// refuseUnnamedModels keeps files that name no model, such as llama.json and qwen.json, from sharing a series.
func (rd *Reader) refuseUnnamedModels(sources []source) error {
	type owner struct{ path, name string }
	owners := map[[2]string]owner{}
	for _, s := range sources {
		if !s.unnamed {
			continue
		}
		name := strings.TrimSuffix(s.path, ".gz")
		for _, field := range slices.Sorted(maps.Values(rd.fieldsOf(s.path))) {
			name = strings.Replace(name, field, "", 1)
		}
		_, name = text.Stamps(name)
		name = strings.Join(strings.FieldsFunc(counter.ReplaceAllString(name, " "), func(r rune) bool { return strings.ContainsRune(" /._-", r) }), " ")
		for _, run := range s.runs {
			for _, res := range run.Results {
				key := [2]string{run.Testbed, res.Key()}
				if first, taken := owners[key]; !taken {
					owners[key] = owner{s.path, name}
				} else if first.name != name && res.Metric != result.SuiteMetric {
					return fmt.Errorf("%s and %s do not name their model, and would share the series %s: "+
						`say where the path has it, as in --path 'throughput-{param.model}.json', or, if they measure the same, ingest them by themselves with --benchmark`, first.path, s.path, res.Series)
				}
			}
		}
	}
	return nil
}

// warnOfUnlikeRepeats speaks up when two files of one commit give a series values too far apart for repeats of one benchmark.
func (rd *Reader) warnOfUnlikeRepeats(sources []source) {
	const factor = 2
	type measured struct {
		path  string
		value float64
	}
	occasion := func(run *result.Run) string {
		return fmt.Sprint(run.Testbed, "\n", run.Commit, "\n", run.Role, "\n", run.Suite, "\n", run.Time.Truncate(day).Unix())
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
					rd.log.Warn(fmt.Errorf("%s and %s count as repeats of %s, though one value is over twice the other: "+
						`if they measure different things, give each its own --benchmark or --add-param, or its own entry under "imports"`, first.path, s.path, res.Series))
					return
				}
			}
		}
	}
}

// mixedModels speaks up when one given name has put two models into one series.
func mixedModels(sources []source) []error {
	models := map[[2]string]string{}
	for _, s := range sources {
		for _, run := range s.runs {
			model := run.Environment["model"]
			if model == "" {
				continue
			}
			for _, res := range run.Results {
				key := [2]string{run.Testbed, res.Key()}
				if other := models[key]; other != "" && other != model {
					return []error{fmt.Errorf("the models %s and %s share the series %s: unless they are versions of one, leave out --benchmark", other, model, res.Series)}
				}
				models[key] = model
			}
		}
	}
	return nil
}
