package formats_test

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

func init() { _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30") }

func read(t *testing.T, content string) []result.Run {
	t.Helper()
	runs, err := formats.Read("file", strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

// lines lists the judged results of all runs.
func lines(runs []result.Run) (lines []string) {
	for _, run := range runs {
		for _, res := range run.Results {
			if res.Restates != "" {
				continue
			}
			if res.Value == nil {
				lines = append(lines, fmt.Sprintf("%s: %s", res.Series, res.Outcome))
			} else {
				lines = append(lines, fmt.Sprintf("%s: %v %s", res.Series, *res.Value, res.Unit))
			}
		}
	}
	return lines
}

func TestALogWithBarsIsNoTable(t *testing.T) {
	const log = "Using cpu\nepoch 0 step 0/64 | loss 0.6701 | data 3.7ms | 2224 img/s\nepoch 0 step 5/64 | loss 0.7420 | data 12ms | 39372 img/s\n" +
		"epoch 0 step 10/64 | loss 0.7 | data 0.7ms | 39000 img/s\n"
	for _, separator := range []string{" | ", ", ", "\t", "; "} {
		runs, err := formats.Read("file", strings.NewReader(strings.ReplaceAll(log, " | ", separator)))
		if !errors.Is(err, formats.ErrUnknownFormat) || !strings.Contains(err.Error(), `"pattern"`) {
			t.Errorf("with %q: got %q, %v", separator, lines(runs), err)
		}
	}
}

func TestAParameterHasOneSpelling(t *testing.T) {
	for written, want := range map[string]string{"1024.0": "1024", "1024.00": "1024", "1.024e3": "1024", "1E-04": "0.0001", "-1.0": "-1", "3.10": "3.10", "1234e56": "1234e56"} {
		for _, file := range []string{
			"benchmark,param.n,unit,value\nb,%s,s,1\n",
			`{"results": [{"benchmark": "b", "params": {"n": %s}, "unit": "s", "value": 1}]}`,
			"Benchmark/n=%s 1 1 sec/op\n",
			"# TYPE b_seconds gauge\nb_seconds{n=\"%s\"} 1\n",
		} {
			if got := read(t, fmt.Sprintf(file, written))[0].Results[0].Params["n"]; got != want {
				t.Errorf(file+" gives n=%s, want %s", written, got, want)
			}
		}
		if !(result.Params{"n": want}).Includes(result.Params{"n": written}) {
			t.Errorf("n=%s does not select n=%s", written, want)
		}
	}
}

func encoded(e encoding.Encoding, content string) string {
	content, _ = e.NewEncoder().String(content)
	return content
}

const plain = `run,commit,time,branch,testbed,benchmark,unit,better,value
r1,abc1234,2026-03-14T09:30:00Z,main,rig,train/step,ms,lower,1412.5
r1,abc1234,2026-03-14T09:30:00Z,main,rig,décode,tokens/sec,higher,0.25
r2,def5678,2026-03-14T09:30:00Z,main,rig,train/step,s,lower,1.398
`

func TestPlainTable(t *testing.T) {
	runs := read(t, plain)
	if diff := cmp.Diff([]string{"train/step time: 1.4125 s", "décode tokens/s: 0.25 tokens/s", "train/step time: 1.398 s"}, lines(runs)); diff != "" {
		t.Error(diff)
	}
	runs[1].Results = nil
	want := result.Run{ID: "r2", Suite: "imported", Commit: "def5678", Branch: "main", Testbed: "rig", Time: time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC)}
	if diff := cmp.Diff(want, runs[1]); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	header, body, _ := strings.Cut(plain, "\n")
	for name, content := range map[string]string{
		"byte-order mark and CRLF":     "\ufeff" + replaced("\n", "\r\n"),
		"UTF-16":                       encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), plain),
		"a split accent":               replaced("é", "e\u0301"),
		"gzip":                         gzipped(plain),
		"semicolons and decimal comma": replaced(",", ";", "1412.5", "1.412,5", ".", ","),
		"thousands":                    replaced("1412.5", `"1,412.5"`),
		"spaced thousands":             replaced("1412.5", "1\u00a0412.5"),
		"tabs":                         replaced(",", "\t"),
		"spaces":                       replaced(",", " , "),
		"capitals":                     strings.ToUpper(header) + "\n" + strings.ReplaceAll(body, "lower", "Lower"),
		"a title and empty rows":       "sep=,\nResults, March\n\n" + replaced("\n", "\n,,,,,,,,\n\n"),
		"a repeated header":            plain + header + "\n",
		"colours and chatter":          replaced("0.25\n", "\x1b[32m0.25\x1b[0m\nwarming up\n"),
		"a trailing delimiter":         replaced("\n", ",\n"),
		"day first":                    replaced("2026-03-14T09:30:00Z", "14/03/2026 09:30"),
		"month first":                  replaced("2026-03-14T09:30:00Z", "3/14/2026 9:30 AM"),
		"an offset":                    replaced("2026-03-14T09:30:00Z", "2026-03-14 10:30:00 +0100"),
		"Unix milliseconds":            replaced("2026-03-14T09:30:00Z", "1773480600000"),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(read(t, plain), read(t, content)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRowsBecomeSamplesSeriesAndFailures(t *testing.T) {
	var warnings []string
	runs, err := formats.Options{Warn: func(warning error) { warnings = append(warnings, warning.Error()) }}.Read("file", strings.NewReader(`benchmark,param.batch,unit,value,comit
step,8,ms,30
step,8,us,10000
step,8,ms,11
step,8,MiB,2
step,64,ms,OOM
flaky,,ms,5
flaky,,ms,failed
`))
	want := []string{"step batch=8 time: 0.011 s", "step batch=8 bytes: 2.097152e+06 B", "step batch=64 time: oom", "flaky time: failed"}
	if diff := cmp.Diff(want, lines(runs)); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if diff := cmp.Diff([]string{`file:1: left out the column "comit": did you mean "commit"?`}, warnings); diff != "" {
		t.Error(diff)
	}
}

func TestWarmUpRowsAreKeptAndNotCounted(t *testing.T) {
	res := read(t, "benchmark,unit,warmup,value\na,s,true,90\na,s,1,40\na,s,,2\na,s,false,4\n")[0].Results[0]
	if got := fmt.Sprint(*res.Value, res.Samples, res.Warmup); got != "3 [2 4] [90 40]" {
		t.Errorf("got %s", got)
	}
}

func TestJSONAsABenchmarkPrintsIt(t *testing.T) {
	runs := read(t, `warming up
{"testbed": " rig ", "time": "2026-03-14 09:30", "results": [
  {"benchmark": "step", "params": {"batch": 16, "amp": true, "unset": null}, "unit": "ms", "better": "Lower", "warmup": [90], "samples": [3, 1, 2]}]}
{"time": 1773480600, "results": [{"benchmark": "load", "unit": "s", "outcome": "oom"}]}
done`)
	if diff := cmp.Diff([]string{"step amp=true batch=16 time: 0.002 s", "load time: oom"}, lines(runs)); diff != "" {
		t.Error(diff)
	}
	if runs[0].Testbed != "rig" || runs[0].Time.Unix() != 1773480600 || !runs[1].Time.Equal(runs[0].Time) {
		t.Errorf("got %+v", runs)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	name := rapid.StringMatching(`[a-z"\\{},<é][a-z "\\{},\n]{0,8}[a-z]`)
	rapid.Check(t, func(r *rapid.T) {
		res := result.Result{Series: result.Series{Benchmark: name.Draw(r, "name"), Params: rapid.MapOfN(name, name, 1, 3).Draw(r, "params")},
			Unit: rapid.SampledFrom([]string{"ms", "GiB/s", "tokens/s", ""}).Draw(r, "unit"), Samples: rapid.SliceOfN(rapid.Float64Range(-1e9, 1e9), 1, 5).Draw(r, "samples")}
		res.Normalize()
		runs := []result.Run{{Suite: "suite", Time: time.Unix(1e9, rapid.Int64Range(0, 1e18).Draw(r, "time")).UTC(), Results: []result.Result{res}}}
		var file strings.Builder
		if err := formats.Write(&file, runs); err != nil {
			r.Fatal(err)
		}
		if diff := cmp.Diff(runs, read(t, file.String())); diff != "" {
			r.Fatal(diff)
		}
	})
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const head = "benchmark,unit,value\n"
	for content, want := range map[string]string{
		" \n":                    "file: the file is empty",
		"# a\n# b\n8 2 \x00\x00": "file:3: the text has NUL bytes",
		`{"results": [{"benchmark": "b", "samples": 1}]}`: `file:1: "samples" takes a list`,
		`{"results": [{"benchmark": "b", "curve": 1}]}`:   `file:1: "curve" takes an object`,
		"PK\x03\x04\x00\x00":                              "file: this is not a text file",
		"\x1f\x8b\x08":                                    "file: cannot unzip",
		"hello\n":                                         "file:1: not a format that gatehouse knows",
		head:                                              "file: the file holds no results",
		"benchmark,unit,valeu\n":                          `file:1: unknown column "valeu": did you mean "value"?`,
		"benchmark,unit,value,unit\n":                     `file:1: the column "unit" appears twice`,
		head + "a,ms,1\nb,ms,\n":                          `file:3: the value "" is not a number`,
		head + "a,ms,0x10\n":                              `file:2: the value "0x10" is not a number`,
		head + "a,ms,1,5\n":                               "file:2: the row has 4 cells",
		head + "\"a,ms,1\nb,ms,2\n":                       "file:2: a quote opens here",
		head + ",ms,1\n":                                  "file:2: the benchmark has no name",
		head + "a,ms,\"1,234\"\n":                         `file:2: cannot tell whether "1,234"`,
		"benchmark;unit;value\na;ms;1.234\n":              `file:2: cannot tell whether "1.234"`,
		head + "a,ms,1.5\nb,ms,\"2,5\"\n":                 "file:3: \"1.5\" on line 2 and \"2,5\" on line 3 use different decimal marks",
		"time," + head + "01/02/2026,a,s,1":               "file:2: cannot tell the day from the month",
		"time," + head + "noon,a,s,1":                     `file:2: "noon" is not a time`,
		"better," + head + "less,a,s,1":                   `file:2: better is "less"`,
		"fold," + head + "1,a,s,1\n2,a,s,3":               `file:3: this row and line 2 both measure a time but differ in "fold"`,
		"metric," + head + "m,a,s,1\nm,a,B,3":             `file:3: a m is in "B" here but in "s" above`,

		"run,commit," + head + "r,c1,a,s,1\nr,c2,b,s,1": `file:3: run "r" has the commit "c2" here but "c1" on line 2`,

		`{"gatehouse": 2, "runs": [], "new": 1}`:                                         "file:1: format version 2 is from a newer gatehouse",
		"{\"results\": [\n{\"benchmark\": \"a\", \"vaule\": 1}]}":                        `file:2: unknown key "vaule": did you mean "value"?`,
		"{\"results\": [\n{\"benchmark\": \"a\", \"value\": \"1\"}]}":                    `file:2: "value" takes a number, not this string`,
		"{\"results\": [\n{\"benchmark\": \"a\", \"value\": NaN}]}":                      "file:2: not valid JSON",
		"{\"results\": [\n{\"benchmark\": \"a\", \"value\": 1}":                          "file:2: the JSON is cut off",
		"{\"results\": [\n{\"benchmark\": \"a\", \"params\": {\"b\": [1]}}]}":            `file:2: "params": "b" takes one value`,
		"{\"results\": [{\"benchmark\": \"a\", \"value\": 1},\n{\"benchmark\": \"b\"}]}": "file:2: b value: there is no value",
	} {
		if _, err := formats.Read("file", strings.NewReader(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
