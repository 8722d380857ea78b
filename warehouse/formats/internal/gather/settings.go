package gather

import (
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	notWord = regexp.MustCompile(`[^\pL\pN]+`)
	// Names of what differs between two runs of the same benchmark, or may be a secret.
	incidental = regexp.MustCompile(`(^|_)(date|datetime|time|timestamp|seed|host|hostname|ip|port|url|path|dir|file|filename|uuid|pid|user|command|cmd|description|` +
		`key|secret|password|header|headers|branch|attempt|(run|job|workflow|request|build)_(id|number|name|id_prefix)|(hf|api|access|auth)_token)$|^(id|run|job|token|output_json)$`)
	provenance = regexp.MustCompile(`(^|_)(version|commit|sha|hash|build|driver|image)$`)
	dated      = regexp.MustCompile(`\d:\d\d:\d\d|20\d\d-\d\d-\d\d[T _]\d\d|20\d{6}[-_T]\d{4}|^(20\d\d[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]20\d\d)$|^(/|\./|\.\./|~/|\w+://)`)
	snapshot   = regexp.MustCompile(`models--([^/]+?)--([^/]+)/snapshots/`)
)

// Word spells a label as metrics and parameters are spelled: "Pure Comm." is pure_comm.
func Word(label string) string {
	return strings.Trim(notWord.ReplaceAllString(strings.ToLower(label), "_"), "_")
}

// Time reads the time that a record states, or returns zero.
func Time(spelling string) time.Time {
	// vLLM's own layout.
	if moment, err := time.Parse("20060102-150405", spelling); err == nil {
		return moment
	}
	moment, _ := text.Time(spelling)
	return moment
}

// Model names a model whether it was given by its id on a hub or by its path on a machine.
func Model(id string) string {
	if match := snapshot.FindStringSubmatch(id); match != nil {
		return match[2]
	}
	if id = strings.TrimRight(id, "/"); id == "" {
		return ""
	}
	return path.Base(id)
}

// Settings sorts the settings that a file lists freely into what was chosen and what was found.
type Settings struct {
	Params      result.Params
	Environment map[string]string
}

// NewSettings returns empty settings.
func NewSettings() Settings { return Settings{result.Params{}, map[string]string{}} }

// Set files one setting. Dates, paths, seeds and hosts are left out: they would make each run a new series.
func (s Settings) Set(name, value string) {
	switch word := Word(name); {
	case value == "" || word == "":
	case provenance.MatchString(word):
		s.Environment[name] = value
	case strings.HasSuffix(word, "model") || word == "tokenizer":
		s.Params[name] = Model(value)
	case !incidental.MatchString(word) && !dated.MatchString(value):
		s.Params[name] = result.ParamValue(strings.TrimSpace(value))
	}
}

// SetAll files every setting in v, under its path from name.
func (s Settings) SetAll(name string, v jsontree.Value) {
	const longestName = 200 // a long key is otherwise copied for each of its members
	if len(name) > longestName {
		return
	}
	within := func(key string) string { return strings.TrimPrefix(name+"."+key, ".") }
	switch v.Kind() {
	case jsontree.Object:
		for key, value := range v.Fields() {
			s.SetAll(within(key), value)
		}
	case jsontree.List:
		var scalars []string
		for i, item := range v.Items() {
			if item.Kind() == jsontree.Object || item.Kind() == jsontree.List {
				s.SetAll(within(strconv.Itoa(i)), item)
			} else {
				scalars = append(scalars, item.Text())
			}
		}
		s.Set(name, strings.Join(scalars, ","))
	default:
		s.Set(name, v.Text())
	}
}

// With returns params and one more.
func With(params result.Params, name, value string) result.Params {
	more := make(result.Params, len(params)+1)
	maps.Copy(more, params)
	more[name] = value
	return more
}
