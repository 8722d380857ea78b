package suitefile

import (
	"bytes"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gatehouse/runners"
	"gatehouse/runners/strictyaml"
	"gatehouse/warehouse/text"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// read takes the keys of one suite, or a file with the suite s.
func read(content string) (Suite, error) {
	var file struct {
		Suites map[string]Suite `yaml:"suites"`
	}
	var suite Suite
	top, err := strictyaml.Parse("s.yaml", content, nil)
	if err == nil && strings.HasPrefix(content, "suites:") {
		err = top.Decode(&file)
		suite = file.Suites["s"]
	} else if err == nil {
		err = top.Decode(&suite)
	}
	if err != nil {
		return suite, text.InFile("s.yaml", err)
	}
	suite.Name = "s"
	err = suite.Complete(nil)
	return suite, err
}

func cellsOf(t rapid.TB, content string) (Suite, []Cell) {
	t.Helper()
	suite, err := read(content)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, content)
	}
	cells, _ := suite.Cells()
	return suite, cells
}

func TestAMatrixExpands(t *testing.T) {
	for matrix, want := range map[string]string{
		"{}":                        "",
		"{a: [1, 2], b: [x, y]}":    "a=1 b=x; a=1 b=y; a=2 b=x; a=2 b=y",
		"{a: 3.10, b: [3.1, 3.10]}": "a=3.10 b=3.1; a=3.10 b=3.10",
		"{a: [1, 2], b: [x, y], exclude: [{a: 2, b: y}, {a: 1}]}":                      "a=2 b=x",
		"{a: [1, 2, 3], exclude: {a: [1, 3]}}":                                         "a=2",
		"{lr: [1e-3, 1e-4], exclude: [{lr: 0.001}]}":                                   "lr=1e-4",
		"{a: [1, 2], include: [{c: 0}, {a: 2, c: 9}, {a: 3}, {a: 1}]}":                 "a=1 c=0; a=2 c=9; a=3",
		"{a: [1, 2], exclude: [{a: 2}], include: [{a: 2, c: 1}]}":                      "a=1; a=2 c=1",
		"{include: [{a: 1, b: 2}, {b: 2, a: 1}, {a: 2}]}":                              "a=1 b=2; a=2",
		"{p2p: [true, OFF], env: {low: [~, x]}, exclude: [{p2p: off, env: {low: ~}}]}": "p2p=on low=default; p2p=on low=x; p2p=off low=x",
	} {
		_, cells := cellsOf(t, "command: x\nmatrix: "+matrix)
		var got []string
		for _, cell := range cells {
			got = append(got, cell.String())
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s gives %q, want %q", matrix, got, want)
		}
	}
}

func TestCellsThatDifferInASecretStayApart(t *testing.T) {
	_, cells := cellsOf(t, "command: x\nmatrix: {API_TOKEN: [made-up-one, made-up-two], n: [1, 2]}")
	if got := fmt.Sprint(cells, cells[3].Params, " ", cells[3].Runner.Env["API_TOKEN"]); got != "[API_TOKEN=*** n=1 API_TOKEN=*** n=2 API_TOKEN=***2 n=1 API_TOKEN=***2 n=2] API_TOKEN=***2 n=2 made-up-two" {
		t.Error(got)
	}
}

func TestAnAxisIsAKeyWhereTheSuiteHasThatKey(t *testing.T) {
	_, cells := cellsOf(t, "builtin: training\nbatches: [1, 2]\nmatrix: {batches: [8], type: [bf16], limit_vram_gb: [2], OMP_NUM_THREADS: [3]}")
	c := cells[0]
	if r := c.Runner; !slices.Equal(r.Choices.Batches, []int{8}) || r.Choices.Types[0] != "bf16" || r.Choices.LimitVRAMGB != 2 ||
		r.Env["OMP_NUM_THREADS"] != "3" || r.Env["MATRIX_BATCH"] != "8" || len(r.Params) != 0 || c.Params["batch"] != "8" {
		t.Errorf("training: %+v", c)
	}
	for kind, want := range map[string]string{
		"command: x":       "map[batch:8 ranks:2 warmup:1]",
		"function: m:f":    "map[batch:8]",
		"builtin: serving": "map[batch:8 ranks:2 warmup:1]",
	} {
		if _, cells := cellsOf(t, kind+"\nmatrix: {batch: [8], ranks: [2], warmup: [1], timeout: [1s]}"); fmt.Sprint(cells[0].Runner.Params) != want {
			t.Errorf("%s has the parameters %v, want %s", kind, cells[0].Runner.Params, want)
		}
	}
	_, cells = cellsOf(t, "builtin: serving\nload: {ignore_eos: true}\nmatrix: {load.ignore_eos: [no, yes]}")
	if *cells[0].Runner.Serving.Load.IgnoreEOS || !*cells[1].Runner.Serving.Load.IgnoreEOS {
		t.Errorf("a nested key: %+v", cells)
	}
	if _, cells = cellsOf(t, "builtin: collectives\nmatrix: {size: [64KiB]}"); cells[0].Params["size"] != "65536" {
		t.Errorf("a size is named %v", cells[0].Params)
	}
}

func TestMistakesInAMatrixNameTheirLine(t *testing.T) {
	ten := "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	var huge strings.Builder
	for i := range 30 {
		fmt.Fprintf(&huge, "a%d: %s\n  ", i, ten)
	}
	for matrix, want := range map[string]string{
		"a: []":                              `s.yaml:3: the axis "a" has no values`,
		"b: [1]\n  a:":                       `s.yaml:4: the axis "a" has no values`,
		"a: [1, 2, 1]":                       `s.yaml:3: the axis "a" has 1 twice`,
		"a-b: [1]\n  a_b: [1]":               `s.yaml:4: the axis "a_b" is there twice`,
		"batch: [1]\n  exclude: {bacth: 1}":  `s.yaml:4: exclude names no axis "bacth": did you mean "batch"?`,
		"batch: [1]\n  exclude: {batch: 2}":  `s.yaml:4: the axis "batch" has no value "2" to exclude`,
		"batch: [1]\n  exclude: {batch: 1}":  `exclude leaves no cell`,
		"batch: [1]\n  exlude: [{batch: 1}]": `s.yaml:4: each value of the axis "exlude" takes one value, not a list or a mapping: did you mean "exclude"?`,
		"p2p: [on, of]":                      `s.yaml:3: p2p: takes true or false`,
		"timeout:\n    - 1s\n    - soon":     `s.yaml:5: timeout: "soon" is not a length of time`,
		huge.String():                        `over the limit of 10000 cells`,
	} {
		if _, err := read("command: x\nmatrix:\n  " + matrix); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %s", matrix, err, want)
		}
	}
}

func TestOneCellIsWrittenAsASuiteThatMeasuresTheSame(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "1.10", " ", ": ", "#", "\n", "\t", "'", `"`, `\`, "-", "*", "null", "~", "$X", "é", "<", "[", ","}), 1, 5)
		return fmt.Sprintf("%q", strings.Join(pieces.Draw(t, "pieces"), ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		suite, cells := cellsOf(t, fmt.Sprintf("x-shared: &shared {timeout: 5s, env: {A: %s}}\n<<: *shared\ncommand: %s\nwhen: [main]\ntune: {minimize: time}\nmatrix: {a: [%s], env: {b: [~]}, p2p: [off]}",
			text.Draw(t, "variable"), text.Draw(t, "command"), text.Draw(t, "value")))
		written, err := suite.Only(cells[0])
		if err != nil || bytes.Contains(written, []byte("tune")) {
			t.Fatalf("%v in:\n%s", err, written)
		}
		if _, again := cellsOf(t, string(written)); len(again) != 1 || !reflect.DeepEqual(again[0].Runner, cells[0].Runner) || !reflect.DeepEqual(again[0].Params, cells[0].Params) {
			t.Fatalf("%+v became %+v in:\n%s", cells[0], again, written)
		}
	})
}

func TestEveryKeyIsForSuitesThatExist(t *testing.T) {
	for _, field := range strictyaml.Fields(reflect.TypeFor[Suite]()) {
		for _, name := range field.Suites {
			if name != "script" && !slices.Contains(runners.Builtins(), name) {
				t.Errorf("%s is for %q, which is no built-in suite", field.Key, name)
			}
		}
	}
}
