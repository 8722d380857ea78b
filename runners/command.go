package runners

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"strings"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// commandEngine measures a team's own command.
type commandEngine struct{ task }

func (commandEngine) validate() error { return nil }

func (commandEngine) check(context.Context) error { return nil }

func (t commandEngine) prepare(context.Context) (measurement, error) { return t.runCommand, nil }

// shell prefers bash, where a pipe into tee does not hide a failure.
func shell(script string) []string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return []string{bash, "-o", "pipefail", "-c", script}
	}
	return []string{"/bin/sh", "-c", script}
}

func (t task) setUp(ctx context.Context) error {
	t.logf("setting up")
	job := t.job(process.Command{Args: shell(t.Setup)})
	// A build may well take longer than the measurement is allowed to.
	job.Timeout = max(t.Timeout, defaultTimeout)
	ending, err := job.Run(ctx)
	if err == nil && ending.Outcome != result.OK {
		return fmt.Errorf("setup %s", ending)
	}
	return err
}

func (t task) runCommand(ctx context.Context) (result.Run, process.Ending, error) {
	job := t.job(process.Command{Args: shell(t.Command)})
	var stdout bytes.Buffer
	collect := func() ([]commandOutput, error) {
		return []commandOutput{{name: "standard output", text: stdout.Bytes()}}, nil
	}
	if t.Output == "" {
		job.Stdout = &stdout
	} else {
		files := outputFiles{t.Dir, t.Output}
		restore, err := files.setAside()
		if err != nil {
			return result.Run{}, process.Ending{}, err
		}
		defer restore()
		collect = files.read
	}

	ending, interruption := job.Run(ctx)
	succeeded := ending.Outcome == result.OK
	outputs, unreadable := collect()
	reading := t.Formats
	var warnings []error
	reading.Benchmark, reading.Warn = t.Name, func(warning error) { warnings = append(warnings, warning) }
	var runs []result.Run
	for _, output := range outputs {
		read, err := output.parse(succeeded, reading)
		runs, unreadable = append(runs, read...), errors.Join(unreadable, err)
	}
	run, err := merge(runs)
	for _, warning := range warnings {
		t.warnOnce(warning, run)
	}
	if unreadable = errors.Join(unreadable, err); unreadable != nil {
		ending.Tail = strings.Trim(process.Tail(stdout.Bytes())+"\n"+ending.Tail, "\n")
		// A command that is asked for benchmarks it lacks may rightly say nothing.
		if succeeded && (t.Only == nil || !errors.Is(unreadable, errSilent) || len(outputs) > 1) {
			ending.Reason = "the command succeeded"
			return result.Run{}, process.Ending{}, fmt.Errorf("%w\n%s%s", unreadable, t.scriptHint(unreadable), ending)
		}
	}
	return run, ending, interruption
}

// pythonProgram finds what a command gives to python or torchrun, with its arguments.
var pythonProgram = regexp.MustCompile(`(?:\b(?:python[\d.]*|torchrun)\s[^|&;\n]*?|^\s*)(-m\s+[\w.]+|[^\s"'=]+\.py\b)((?: +[^\s|&;<>]+)*?)(?: +\d?[<>]| *(?:[|&;\n]|$))`)

// scriptHint is a line for a command that runs Python and reports nothing, as a training script does.
func (t task) scriptHint(unreadable error) string {
	found := pythonProgram.FindStringSubmatch(t.Command)
	if found == nil || t.Output != "" || !errors.Is(unreadable, errSilent) && !errors.Is(unreadable, formats.ErrUnknownFormat) {
		return ""
	}
	return fmt.Sprintf("if it trains with PyTorch, write \"script: %s%s\" in place of command, and its steps are timed for you\n", found[1], found[2])
}

// commandOutput is what a command printed, or one file that it wrote.
type commandOutput struct {
	name     string
	text     []byte
	siblings fs.FS // the file's folder
}

var (
	errSilent = errors.New("no results")
	// withoutRows matches nothing at all, or a CSV header alone.
	withoutRows = regexp.MustCompile(`^\s*((\w+,)*benchmark(,\w+)*\s*)?$`)
)

func (r commandOutput) parse(complete bool, reading formats.Options) ([]result.Run, error) {
	text := r.text
	if !complete && !json.Valid(text) {
		// The last line may break off in the middle of a number.
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	if withoutRows.Match(text) {
		return nil, fmt.Errorf("%w: %s has no rows; print CSV with the columns benchmark,unit,value, or name the command's files in output", errSilent, r.name)
	}
	reading.Siblings = r.siblings
	return reading.Read(r.name, bytes.NewReader(text))
}
