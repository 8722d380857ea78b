package config

import (
	"strings"
	"testing"
)

func firstMistake(content, dir string) error {
	suites, err := ReadSuites("s.yaml", strings.NewReader(content))
	if err != nil {
		return err
	}
	cells, _ := suites[0].Cells()
	for _, cell := range cells {
		if err := suites[0].Validate(cell, dir); err != nil {
			return suites[0].Blame(err)
		}
	}
	return nil
}

func TestAWrongSettingNamesItsOwnLineAndWhatToWrite(t *testing.T) {
	for content, want := range map[string]string{
		"builtin: distributed\nmodels: [gpt-mini]\nmodes: [dpp]\nranks: 2":    `s.yaml:3: suite "s": modes has "dpp"`,
		"builtin: distributed\nmatrix:\n  mode:\n    - ddp\n    - fsdp3":      `s.yaml:5: suite "s": modes has "fsdp3"`,
		"builtin: distributed\nranks: 2\nkill_at_step: 4\nkill_rank: 2":       `s.yaml:4: suite "s": kill_rank is 2`,
		"builtin: training\nmodels: [gpt-mini]\nbucket_mb: 5":                 `s.yaml:3: suite "s": keys such as`,
		"builtin: training\nquick: true\nmodels: [gtp-mini]":                  `s.yaml:3: suite "s": `,
		"quick: true\nfunction: train.step":                                   `s.yaml:2: suite "s": function is`,
		"builtin: serving\nserver:\n  command: x\nload:\n  judge: [load_tim]": `s.yaml:5: suite "s": load.judge has no`,
		"builtin: serving\nserver:\n  model: m\n  url: ftp://127.0.0.1":       `s.yaml:4: suite "s": server.url is not`,

		"matrix: {batch: [1]}\ncommand: x ${{ matrix.batch }}":                "s.yaml:2: command: ${{ matrix.batch }} is known only to GitHub Actions: write $MATRIX_BATCH",
		"matrix: {batch: [1]}\ncommand: x $MATRIX_BATHC":                      "s.yaml:2: command: no axis sets $MATRIX_BATHC: did you mean $MATRIX_BATCH?",
		"builtin: training\nmatrix: {models: [a]}\nsetup: x ${MATRIX_MODEL}":  `s.yaml:2: suite "s": `,
		"builtin: training\nmatrix: {batches: [1]}\nsetup: x $MATRIX_BATCHES": "s.yaml:3: setup: no axis sets $MATRIX_BATCHES: did you mean $MATRIX_BATCH?",

		"builtin: distributed\nmatrix:\n  batch_size: [2]":    `s.yaml:3: batch_size: the suite distributed has no such key, and no setup that could use it: did you mean "batch"?`,
		"builtin: distributed\nlr: 0.1":                       `s.yaml:2: unknown key "lr": did you mean "learning_rate"?`,
		"builtin: serving\nconcurrency: [1]":                  `s.yaml:2: unknown key "concurrency": move it under "load"`,
		"builtin: serving\nstop: x":                           `s.yaml:2: unknown key "stop": move it under "server"`,
		"builtin: serving\nserver:\n  python: x":              `s.yaml:3: unknown key "python": move it into a suite`,
		"command: x\nmatrix:\n  a: [1]\nexclude:\n  - {a: 1}": `s.yaml:4: unknown key "exclude": move it under "matrix"`,
		"suites:\n  a:\n    command: x\n    max_attempts: 2":  `s.yaml:4: unknown key "max_attempts": move it to the top of gatehouse.yaml`,
	} {
		if err := firstMistake(content, t.TempDir()); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %.200v, want %s", content, err, want)
		}
	}
}

func TestVariablesThatSomethingSetsAreLeftAlone(t *testing.T) {
	t.Setenv("MATRIX_SIDES", "4")
	for _, rest := range []string{
		"command: x $MATRIX_SIDE $MATRIX_SIDES $MATRIX_LIBRARY",
		"command: x ${MATRIX_SIZE:-8}",
		"command: MATRIX_SIZE=8; x $MATRIX_SIZE",
		"command: x $MATRIX_SIZE\nenv: {MATRIX_SIZE: 8}",
		"  include: [{side: 1, size: 8}]\ncommand: x $MATRIX_SIZE",
	} {
		if err := firstMistake("matrix:\n  side: [1, 2]\n"+rest, t.TempDir()); err != nil {
			t.Errorf("%q: %v", rest, err)
		}
	}
}
