package formats

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// PathTemplate says what the end of a file's path tells of its results, as in
// "{testbed}/{time}/*_{param.model}.json". The zero value matches no path.
type PathTemplate struct {
	written string
	pattern *regexp.Regexp
	fields  []string // one for each group
}

const (
	environmentPrefix = "environment."
	anyName           = `[^/]+?`
)

var (
	pathFields = map[string]string{"benchmark": anyName, "branch": anyName, "commit": anyName, "testbed": anyName,
		"time": `\d[\d:._/ TZ+-]*[\dZ]`, "year": `\d{4}|\d\d`, "month": `\d\d?|[A-Za-z]{3,9}`, "day": `\d\d?`}
	templatePart = regexp.MustCompile(`\{[^{}]*\}|\*\*/|[^{*]+|.`)
)

// UnmarshalText reads a template. In it a field takes the shortest text that
// fits, "*" is any text within a name, and "**/" any folders.
func (t *PathTemplate) UnmarshalText(written []byte) (err error) {
	*t = PathTemplate{written: string(written)}
	pattern := `(?:^|/)`
	for _, part := range templatePart.FindAllString(strings.TrimPrefix(filepath.Clean(t.written), "/"), -1) {
		switch {
		case part == "*":
			pattern += `[^/]*`
		case part == "**/":
			pattern += `(?:[^/]+/)*`
		case part[0] == '{':
			group, err := t.addField(strings.Trim(part, "{}"))
			if err != nil {
				return err
			}
			pattern += "(" + group + ")"
		default:
			pattern += regexp.QuoteMeta(part)
		}
	}
	has := func(field string) bool { return slices.Contains(t.fields, field) }
	switch {
	case len(t.fields) == 0:
		return fmt.Errorf("%q has no field: write it like {testbed}/{time}/*.log", written)
	case has("year") != has("month") || has("month") != has("day") || has("day") && has("time"):
		return fmt.Errorf("%q needs either {time}, or all of {year}, {month} and {day}", written)
	}
	t.pattern, err = regexp.Compile(pattern + `(?:\.gz)?$`)
	return err
}

func (t *PathTemplate) addField(field string) (pattern string, err error) {
	if slices.Contains(t.fields, field) {
		return "", fmt.Errorf("{%s} is there twice: write * for one of them", field)
	}
	t.fields = append(t.fields, field)
	for _, prefix := range []string{paramPrefix, environmentPrefix} {
		if name, ok := strings.CutPrefix(field, prefix); ok && name != "" {
			return anyName, nil
		}
	}
	if pattern = pathFields[field]; pattern == "" {
		known := append(slices.Sorted(maps.Keys(pathFields)), paramPrefix+"NAME", environmentPrefix+"NAME")
		err = fmt.Errorf("unknown field {%s}: %s", field, display.Hint(field, known))
	}
	return pattern, err
}

// String returns the template as it was written.
func (t PathTemplate) String() string { return t.written }

// Match returns the text of each field, or nil if the path does not end like the template.
func (t PathTemplate) Match(path string) map[string]string {
	if t.pattern == nil {
		return nil
	}
	match := t.pattern.FindStringSubmatch(filepath.ToSlash(filepath.Clean(path)))
	if match == nil {
		return nil
	}
	fields := map[string]string{}
	for i, field := range t.fields {
		fields[field] = match[i+1]
	}
	return fields
}

// fromPath is the fields of a file's path.
type fromPath map[string]string

// named returns the fields that have a prefix, without it.
func (f fromPath) named(prefix string) map[string]string {
	found := map[string]string{}
	for field, value := range f {
		if name, ok := strings.CutPrefix(field, prefix); ok {
			found[name] = value
		}
	}
	return found
}

// describe fills in what a run's file did not say.
func (f fromPath) describe(run *result.Run) (err error) {
	run.Commit, run.Branch, run.Testbed = cmp.Or(run.Commit, f["commit"]), cmp.Or(run.Branch, f["branch"]), cmp.Or(run.Testbed, f["testbed"])
	if environment := f.named(environmentPrefix); len(environment) > 0 {
		maps.Copy(environment, run.Environment)
		run.Environment = environment
	}
	written := cmp.Or(f["time"], f.date())
	if written == "" || !run.Time.IsZero() {
		return nil
	}
	if stamps, rest := text.Stamps(written); rest == "" && len(stamps) == 1 && !stamps[0].Time.IsZero() {
		run.Time = stamps[0].Time
	} else if run.Time, err = text.Time(written); err != nil {
		return fmt.Errorf("its path gives the time %q, which is no date or could be two: write the template with {year}, {month} and {day} where the path has them", written)
	}
	return nil
}

// date puts a year, a month and a day in an order that can be read in only one way.
func (f fromPath) date() string {
	year := f["year"]
	if len(year) == 2 {
		year = "20" + year
	}
	switch month := f["month"]; {
	case month == "":
		return ""
	case len(month) > 2:
		return f["day"] + " " + month + " " + year
	default:
		return year + "-" + month + "-" + f["day"]
	}
}
