package formats

import (
	"errors"
	"maps"
	"regexp"
	"strings"

	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// runBuilder gathers one run, in which the repeats of a series are its samples. For a tool whose
// repeats are runs of their own there is gather.Runs. It keeps the first error, so that parsers need not check each step.
type runBuilder struct {
	result.Run
	merger repeats.Merger
	err    error
}

// add takes a result in the tool's units. One with no figure at all has failed.
func (b *runBuilder) add(res result.Result) {
	if b.err != nil {
		return
	}
	res.Normalize()
	if res.Outcome == result.OK && res.Value == nil {
		res.Outcome, res.Message = result.Failed, "the file has no number for it"
	}
	b.err = b.merger.Add(res)
}

// failSuite records a crash, which stands for every benchmark that the baseline has and this run lacks.
func (b *runBuilder) failSuite(suite, message string) {
	b.add(result.Result{Series: result.Series{Benchmark: suite, Metric: result.SuiteMetric}, Outcome: result.Failed, Message: message})
}

// refuseEncoding takes the error from reading a file that may be absent, but whose names and units have to be valid text.
func (b *runBuilder) refuseEncoding(err error) {
	if errors.Is(err, text.ErrNotUTF8) {
		b.err = errors.New(err.Error()) // its line is not one of this file's
	}
}

// note adds to the environment, unless the value is empty.
func (b *runBuilder) note(name, value string) {
	if value == "" {
		return
	}
	if b.Environment == nil {
		b.Environment = map[string]string{}
	}
	b.Environment[name] = value
}

// appendTo adds the run to runs, unless it has no results.
func (b *runBuilder) appendTo(runs []result.Run) ([]result.Run, error) {
	if b.Results = b.merger.Results(); len(b.Results) > 0 {
		runs = append(runs, b.Run)
	}
	return runs, b.err
}

// runPerRecord makes the parser of a format in which a JSON object is a run.
func runPerRecord(is func(jsontree.Value) bool, fill func(*input, jsontree.Value, *runBuilder)) func(*input) ([]result.Run, error) {
	return func(in *input) (runs []result.Run, err error) {
		records, err := in.records(is)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			var b runBuilder
			fill(in, record, &b)
			if runs, err = b.appendTo(runs); err != nil {
				return nil, err
			}
		}
		return runs, nil
	}
}

// withRecord makes the recogniser of a format from that of its JSON objects.
func withRecord(is func(jsontree.Value) bool) func(*input) bool {
	return func(in *input) bool { return in.hasRecord(is) }
}

// numberIn returns the first of the values that is a finite number, or nil.
func numberIn(values ...jsontree.Value) *float64 {
	for _, value := range values {
		if number, ok := value.Number(); ok {
			return &number
		}
	}
	return nil
}

// paramsIn returns an object's plain values as parameters.
func paramsIn(object jsontree.Value) (params result.Params) {
	for name, value := range object.Fields() {
		if value.Text() != "" {
			params = withParam(params, name, value.Text())
		}
	}
	return params
}

// withParam sets a parameter in params, which may be nil.
func withParam(params result.Params, name, value string) result.Params {
	if params == nil {
		params = result.Params{}
	}
	params[name] = value
	return params
}

// nameSplitter moves the parts of a name like "Sum/size=8/fast" that are settings into parameters.
// Two names that would come out alike, such as those with the parts in another order, stay apart.
type nameSplitter struct {
	equals string
	owners map[string]string // of each series' key
}

func (s *nameSplitter) split(name string, given result.Params) result.Series {
	whole := result.Series{Benchmark: name, Params: given}
	if !strings.Contains(name, s.equals) || len(name) > repeats.MaxNameBytes {
		return whole
	}
	parts := strings.Split(name, "/")
	kept, params := parts[:1], maps.Clone(given)
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, s.equals)
		if _, taken := params[key]; taken || !settingName.MatchString(key) || value == "" || strings.HasPrefix(value, s.equals) {
			kept = append(kept, part)
		} else {
			params = withParam(params, key, value)
		}
	}
	series := result.Series{Benchmark: strings.Join(kept, "/"), Params: params}
	if owner, taken := s.owners[series.Key()]; taken && owner != name {
		return whole
	}
	if s.owners == nil {
		s.owners = map[string]string{}
	}
	s.owners[series.Key()] = name
	return series
}

var settingName = regexp.MustCompile(`^\w[\w.-]*$`)
