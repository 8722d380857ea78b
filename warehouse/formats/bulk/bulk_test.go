package bulk

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// messyCells has each column's usual cells, then its odd ones.
var messyCells = map[string][2][]string{
	"run":          {{"a", "b", "c", "d"}, {"", " a "}},
	"commit":       {{"abc1234"}, {"def5678", ""}},
	"time":         {{"2026-01-02", "2026-01-03T10:00:00Z", "1767225600"}, {"", "13/01/2026", "01/02/2026", "soon", "46023"}},
	"testbed":      {{"h100"}, {"a100"}},
	"role":         {{"mainline", "Mainline"}, {"boss"}},
	"benchmark":    {{"sort", "sum", "größe", "a, b", `say "hi"`, "two\nlines", " sort"}, {"", "Total", "average", "#note", "'=x", "benchmark", "srun: error", "\x1b[1msum\x1b[0m"}},
	"name":         {{"sort", "sum"}, {"12"}},
	"param.size":   {{"1", "1024", "", "0,5"}, {"1.0"}},
	"batch":        {{"8", "8.0", "16"}, {"big", ""}},
	"metric":       {{"time", "", "latency_ms"}, {"suite"}},
	"unit":         {{"ms", "us", "s"}, {"GB/s", "", "widgets"}},
	"better":       {{"lower", "", "LOWER"}, {"higher", "sideways"}},
	"outcome":      {{"ok", "", "pass", "ok", "ok", "failed"}, {"oom", "maybe"}},
	"status":       {{"ok", "passed"}, {"0", "failed"}},
	"message":      {{"", "", "slow disk"}, {"a\n\nb"}},
	"warmup":       {{"", "false", "0", "0", "0", "true"}, {"perhaps"}},
	"iteration":    {{"1", "2", "3"}, {"last"}},
	"cuda_version": {{"12.4"}, {"12.6", ""}},
	"error":        {{"", "", "", "no device"}, {"0.5"}},
	"colour":       {{"red"}, {"blue", "Total"}},
	"value": {{"1.5", "2", "0.001", "1e3", "123456.789", "0.12345678901234567", " 7 ", "-3", "oom"},
		{"", "1,5", "1,234", "1.234.567", "1 234", "12 ms", "ms", "nan", "1e999", "1.7e308", "-", "0x10", "5%", "1.5 ± 0.1"}},
}

var oddLines = []string{"", "# a comment", "Running the suite", "---,---", "node1:1:1 [0] NCCL INFO Bootstrap", `a,"b`, `x,"y"z, "w"`, "a,b", "Total,,,,", "Note: measured at night, on a cold card", strings.Repeat("x,", 30)}

func messyTable(r *rand.Rand) []byte {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	columns := strings.Fields(pick("value unit benchmark", "value unit benchmark", "value unit name", "value benchmark"))
	for _, column := range []string{"run", "commit", "time", "testbed", "role", "param.size", "batch", "metric", "better", "outcome", "status", "message", "warmup", "iteration", "colour", "cuda_version", "error"} {
		if r.IntN(3) == 0 {
			columns = append(columns, column)
		}
	}
	r.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	delimiter, quoteAll, commas, oddity := pick(",", ",", ";", "\t", "|"), r.IntN(4) == 0, r.IntN(6) == 0, []int{300, 3000, 1 << 30, 1 << 30}[r.IntN(4)]
	lines := []string{strings.Join(columns, delimiter)}
	for range 1 + r.IntN([]int{150, 2 * headRows}[r.IntN(2)]) {
		var cells []string
		for _, column := range columns {
			cell := pick(messyCells[column][0]...)
			if column == "value" && commas {
				cell = strings.ReplaceAll(cell, ".", ",")
			}
			if r.IntN(oddity) == 0 {
				cell = pick(messyCells[column][1]...)
			}
			if quoteAll || strings.ContainsAny(cell, delimiter+"\"\n") {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			cells = append(cells, cell)
		}
		lines = append(lines, strings.Join(cells, delimiter))
		if r.IntN(oddity) == 0 {
			lines = append(lines, pick(append(oddLines, lines[0])...))
		}
	}
	return savedSomehow(r, strings.Join(lines, pick("\n", "\n", "\r\n"))+pick("\n", ""))
}

func savedSomehow(r *rand.Rand, content string) []byte {
	switch r.IntN(16) {
	case 0:
		content = "\ufeff" + content
	case 1:
		content, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	case 2:
		content = strings.NewReplacer("ö", "\xf6", "ß", "\xdf").Replace(content)
	case 3, 4, 5:
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write([]byte(content))
		_ = w.Close()
		return zipped.Bytes()[:zipped.Len()-r.IntN(2)*r.IntN(20)]
	}
	return []byte(content)
}

func inBulk(t *testing.T, o formats.Options, content []byte) (runs []result.Run, _ error) {
	path := filepath.Join(t.TempDir(), "it's [a]*.csv.zst")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	table, err := Read(t.Context(), o, "t.csv", file)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	for run, err := range table.Whole(table.Runs) {
		if err != nil {
			return nil, err
		}
		worked := func(res result.Result) bool { return res.Outcome == result.OK }
		if one := table.Runs[len(runs)].Results; worked(one[0]) != slices.ContainsFunc(run.Results, worked) {
			t.Errorf("run %d stands for itself with %v", len(runs), one)
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func TestSomeTablesGiveWhatReadReturns(t *testing.T) { compareWithRead(t, 0, 40) }

func TestManyTablesGiveWhatReadReturns(t *testing.T) {
	enginetest.Slow(t)
	compareWithRead(t, 40, 300)
}

func compareWithRead(t *testing.T, firstSeed uint64, cases int) {
	same, refused := 0, 0
	for seed := firstSeed; seed < firstSeed+uint64(cases); seed++ {
		r := rand.New(rand.NewPCG(seed, 0))
		file := messyTable(r)
		var warnings [2][]string
		options := func(side int) formats.Options {
			return formats.Options{Warn: func(err error) { warnings[side] = append(warnings[side], err.Error()) }, Imports: []formats.Import{{}, {},
				{Params: result.Params{"gpu": "0"}, Better: "higher"}, {Unit: "ns", Decimal: "."}}[seed%4:][:1]}
		}
		want, wantErr := options(0).Read("t.csv", bytes.NewReader(file))
		got, err := inBulk(t, options(1), file)
		slices.Sort(warnings[0])
		slices.Sort(warnings[1])
		switch {
		case errors.Is(err, formats.ErrReadWhole) && warnings[1] == nil:
		case err != nil && wantErr != nil:
			refused++
		case err != nil || wantErr != nil || !reflect.DeepEqual(got, want) || !slices.Equal(warnings[0], warnings[1]):
			t.Fatalf("seed %d:\n%s\nRead: %v, %q\n%.1500v\nin bulk: %v, %q\n%.1500v", seed, file, wantErr, warnings[0], fmt.Sprint(want), err, warnings[1], fmt.Sprint(got))
		default:
			same++
		}
	}
	t.Logf("%d alike, %d refused by both", same, refused)
	if same < cases/4 || refused < cases/20 {
		t.Error("too few of the tables were read in bulk to tell")
	}
}

func TestABadRowIsRefusedInReadsWords(t *testing.T) {
	rows := "run,commit,time,benchmark,unit,colour,value\n" + strings.Repeat("a,abc,2026-01-02,sort,ms,red,1.5\n", 600) + "\na,abc,2026-01-02,\"two\nlines\",ms,red,1\n"
	for _, row := range []string{"a,abc,2026-01-02,sort,ms,red,fast", "a,def,2026-01-02,sort,ms,red,1", "a,abc,soon,sort,ms,red,1",
		"a,abc,2026-01-02,sort,ms,blue,1", "a,abc,2026-01-02,,ms,red,1", "a,abc,2026-01-02,sort,ms,red,1_0", "a,abc,2026-01-02,sort,GB,red,1e308", ",abc,2026-01-02,sort,ms,red,1"} {
		_, want := formats.Read("t.csv", strings.NewReader(rows+row))
		_, got := inBulk(t, formats.Options{}, []byte(rows+row))
		if want == nil || fmt.Sprint(got) != want.Error() {
			t.Errorf("%s:\n got %v\nwant %v", row, got, want)
		}
	}
}
