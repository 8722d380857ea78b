package formats_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// everyFixture returns the content of each format's fixtures, by path.
func everyFixture(t testing.TB) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS("testdata"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(path, "fuzz/") {
			return err
		}
		content, err := os.ReadFile("testdata/" + path)
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func eachLine(change func(line string) string) func(string) string {
	return func(content string) string {
		var changed strings.Builder
		for line := range strings.Lines(content) {
			changed.WriteString(change(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return changed.String()
	}
}

func gzipped(content string) string {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(content))
	_ = zipper.Close()
	return zipped.String()
}

// variations are in the order in which they befall a file.
var variations = []struct {
	name  string
	apply func(string) string
}{
	{"colours", eachLine(func(line string) string { return "\x1b[1;32m" + line + "\x1b(B\x1b[m" })},
	{"a CI log's time stamps", eachLine(func(line string) string { return "2026-03-14T09:30:00.1234567Z " + line })},
	{"CRLF", func(content string) string { return strings.ReplaceAll(content, "\n", "\r\n") }},
	{"a byte-order mark", func(content string) string { return "\ufeff" + content }},
	{"UTF-16", func(content string) string {
		return encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), content)
	}},
	{"gzip", gzipped},
}

func TestVariationsChangeNothing(t *testing.T) {
	for path, clean := range everyFixture(t) {
		want, err := formats.Read("file", strings.NewReader(clean))
		if err != nil {
			continue // a part of another file's results
		}
		t.Run(path, rapid.MakeCheck(func(r *rapid.T) {
			content := clean
			for _, variation := range variations {
				if rapid.Bool().Draw(r, variation.name) {
					content = variation.apply(content)
				}
			}
			got, err := formats.Read("file", strings.NewReader(content))
			if err != nil || listing(got) != listing(want) {
				r.Fatal(cmp.Diff(listing(want), listing(got)), err)
			}
		}))
	}
}

func TestChatterBetweenRowsChangesNothing(t *testing.T) {
	const chatter = "\nnode1:41:41 [0] NCCL INFO Channel 00/02 : 0 1, via P2P; 2\n[node1:00041] MCW rank 0 bound to socket 0, core 1"
	for path, clean := range everyFixture(t) {
		if strings.HasPrefix(path, "general/") && path != "general/data.js" {
			expectListing(t, formats.Options{}, eachLine(func(line string) string { return line + chatter })(clean), listing(read(t, clean)))
		}
	}
}

func TestWideTablesAsPeopleSaveThem(t *testing.T) {
	clean := generalFile(t, "wide.csv")
	header, body, _ := strings.Cut(clean, "\n")
	for _, content := range []string{
		strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		strings.ReplaceAll(clean, ",", "\t"),
		strings.ReplaceAll(clean, ",8,", ",8.0,"),
		strings.Replace(clean, "0.1\n", "\"see\nbelow\"\n", 1),
		strings.ToUpper(header) + "\n" + body,
		strings.ToLower(header) + "\n" + body,
		"Latency and throughput, March\nStep time (ms),,,,,,,\n\n" + strings.ReplaceAll(clean, "\n", "\n,,,,,,,\n"),
		eachLine(func(line string) string { return "| " + strings.ReplaceAll(line, ",", " | ") + " |" })(header + "\n" + strings.Repeat("---,", 7) + "---\n" + body),
	} {
		expectListing(t, formats.Options{}, content, listing(read(t, clean)))
	}
}

// checkAnyInput holds for every input: an error that names the file, or runs that can be stored.
func checkAnyInput(t rapid.TB, options formats.Options, content string) []result.Run {
	runs, err := options.Read("file", strings.NewReader(content))
	if err != nil && !strings.HasPrefix(err.Error(), "file:") {
		t.Fatalf("the error does not name the file: %v", err)
	}
	for _, run := range runs {
		if err := run.Check(); err != nil {
			t.Fatal(err)
		}
	}
	return runs
}

func TestDamagedFilesAreReadOrRefused(t *testing.T) {
	pieces := regexp.MustCompile(`[\w.]+|(?s).`)
	junk := []string{"", "null", "NaN", "-1", "0", "1e999", "[]", "{}", `""`, "\n", " ", ",", "|", "%", "9999999999999999999999"}
	for path, clean := range everyFixture(t) {
		original := pieces.FindAllString(clean, -1)
		t.Run(path, rapid.MakeCheck(func(r *rapid.T) {
			damaged := slices.Clone(original)
			for range rapid.IntRange(0, 4).Draw(r, "changes") {
				damaged[rapid.IntRange(0, len(damaged)-1).Draw(r, "at")] = rapid.SampledFrom(junk).Draw(r, "junk")
			}
			checkAnyInput(r, formats.Options{}, strings.Join(damaged[:len(damaged)-rapid.IntRange(0, len(damaged)).Draw(r, "cut")], ""))
		}))
	}
}

func TestCuttingAFileNeverMakesAGoBenchmarkFaster(t *testing.T) {
	const whole = "BenchmarkA-2 \t 1000\t 125 ns/op\t 640 B/op\t 12 allocs/op\n"
	want := listing(read(t, whole))
	for end := range whole {
		for line := range strings.Lines(listing(checkAnyInput(t, formats.Options{}, whole[:end]))) {
			if line = strings.TrimSpace(line); !strings.Contains(want, line) && !strings.HasSuffix(line, "failed") {
				t.Errorf("%q gives %s", whole[:end], line)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	fixtures := everyFixture(f)
	for _, path := range slices.Sorted(maps.Keys(fixtures)) {
		f.Add(fixtures[path])
	}
	f.Add(plain)
	f.Add("date,model,success,latency,torch_version\n,,,ms,\n46095,a,true,1.5 s ± 2,2.4\n,,no,0,\nTotal,,,3,\nNote: a, b c d e\n")
	f.Add(`{"results": [{"benchmark": "a", "params": {"b": 1}, "value": 1}]}`)
	f.Fuzz(func(t *testing.T, content string) { checkAnyInput(t, formats.Options{}, content) })
}

func FuzzLayout(f *testing.F) {
	f.Add(`(?P<a>\w+) took (?P<value>\S+)`, "param", "x took 1,5\ny took oom\n")
	f.Add(`(?P<batch>\S+) (?P<error>\w*) (?P<latency>.*)`, "value", "1,024  2 ms\n8 oom -\n")
	f.Add(`^$`, "ms higher", "a,b_ms\n1,2\n")
	f.Fuzz(func(t *testing.T, expression, role, content string) {
		var column formats.Column
		if pattern, err := regexp.Compile(expression); err == nil && column.UnmarshalText([]byte(role)) == nil {
			checkAnyInput(t, formats.Options{Imports: []formats.Import{{Patterns: []formats.Expression{{Regexp: pattern}}, Columns: map[string]formats.Column{"a": column}}}}, content)
		}
	})
}

func repeated(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestInputPastALimitIsRefused(t *testing.T) {
	enginetest.Slow(t)
	for want, content := range map[string]string{
		"file:2: the JSON is nested deeper than the limit of 100 levels": "{\"a\":\n" + strings.Repeat("[", 1<<20),
		"file:1: the JSON is nested deeper than the limit of 100 levels": strings.Repeat("[\n", 1<<10),
		"file:2: the line is longer than the limit of 16 MiB":            "a\n" + strings.Repeat("a", 16<<20+1),
		"file:1: the table is wider than the limit of 1000 columns":      repeated(1000, "c%d,") + "benchmark,value\n",
		"are longer than the limit of 16384 bytes":                       "benchmark,value\n" + strings.Repeat("a", 1<<15) + ",1\n",
		"file:500002: one run has more than the limit of 500000 series":  "benchmark,value\n" + repeated(500_001, "b%d,1\n"),
	} {
		if _, err := formats.Read("file", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// BenchmarkRead shows that time and memory grow in line with the input: compare each format's two sizes.
func BenchmarkRead(b *testing.B) {
	for name, file := range map[string][3]string{
		"long":       {"benchmark,unit,value\n", "b%d,ms,12.5\n", ""},
		"wide":       {"batch,step_ms,tokens_per_sec\n", "%d,12.5,800\n", ""},
		"go":         {"pkg: a\n", "BenchmarkA/n=%d-8 \t 100\t 12.5 ns/op\n", ""},
		"google":     {`{"context": {"num_cpus": 1}, "benchmarks": [`, `{"name": "b%d", "real_time": 12.5, "time_unit": "ns"},`, "]}"},
		"criterion":  {"", "b%d time:   [1.0 ns 2.0 ns 3.0 ns]\n", ""},
		"asv":        {`{"commit_hash": "a", "params": {}, "results": {`, `"time_%d": 12.5,`, "}}"},
		"bencher":    {"{", `"b%d": {"latency": {"value": 12.5}},`, "}"},
		"prometheus": {"", "step_seconds{n=\"%d\"} 12.5\n", ""},
	} {
		for _, series := range []int{10_000, 100_000} {
			content := file[0] + repeated(series, file[1]) + file[2]
			b.Run(fmt.Sprintf("%s/series=%d", name, series), func(b *testing.B) {
				b.SetBytes(int64(len(content)))
				b.ReportAllocs()
				for b.Loop() {
					if runs, err := formats.Read("file", strings.NewReader(content)); err != nil || len(runs[0].Results) < series {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
