package runners

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/display"
	"gatehouse/internal/secrets"
	"gatehouse/native"
	"gatehouse/runners/host"
	"gatehouse/runners/internal/process"
	"gatehouse/runners/internal/turns"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

const (
	defaultTimeout = time.Hour
	quickTimeout   = 10 * time.Minute
)

// task is a suite and its options, with the defaults filled in.
type task struct {
	Suite
	Options
	environment []string    // of every child
	side        *turns.Side // nil unless it takes turns with another
}

// newTask returns a task that can be blamed even if the settings are wrong.
func newTask(s Suite, o Options) (task, error) {
	t := task{Suite: s, Options: o}
	t.Name = cmp.Or(t.Name, t.Builtin)
	if t.Log == nil {
		t.Log = io.Discard
	}
	if t.Timeout == 0 {
		t.Timeout = defaultTimeout
		if t.Quick {
			t.Timeout = quickTimeout
		}
	}
	if len(t.Only) == 0 || slices.ContainsFunc(t.Only, func(series result.Series) bool {
		return series.Benchmark == t.Name && series.Metric == result.SuiteMetric
	}) {
		t.Only = nil
	}
	var err error
	if t.Dir, err = filepath.Abs(t.Dir); err != nil {
		return t, err
	}
	if strings.ContainsRune(t.Python, filepath.Separator) {
		t.Python = t.inDir(t.Python)
	}
	t.Env = t.chosenVariables()
	t.environment = t.childEnvironment(os.Environ())
	t.LearnSecrets()
	secrets.Learn(t.environment...)
	return t, t.validate()
}

func (t task) validate() error {
	var kinds []string
	for key, value := range map[string]string{"builtin": t.Builtin, "command": t.Command, "script": t.Script, "function": t.Function} {
		if strings.TrimSpace(value) != "" {
			kinds = append(kinds, key)
		}
	}
	slices.Sort(kinds)
	isCommand := slices.Contains(kinds, "command")
	switch {
	case len(kinds) > 1:
		return fmt.Errorf("it has both %s and %s: keep one", kinds[0], kinds[1])
	case len(kinds) == 0:
		return fmt.Errorf("it has nothing to run: give a command, a script, a function, or a builtin (%s)", strings.Join(Builtins(), ", "))
	case t.Builtin != "" && !slices.Contains(Builtins(), t.Builtin):
		return fmt.Errorf("there is no such built-in suite: %s", display.Hint(t.Builtin, Builtins()))
	case strings.TrimSpace(t.Name) == "":
		return errors.New("it has no name")
	case t.Timeout < 0:
		return fmt.Errorf("timeout is %s: give a positive duration such as 10m", t.Timeout)
	case !isCommand && t.Output != "":
		return errors.New("output applies to a command: leave it out")
	case !isCommand && t.ProfileOutput != "":
		return errors.New("profile_output applies to a command: leave it out")
	case isCommand && (t.Device != "" || !reflect.ValueOf(t.Group).IsZero()):
		return errors.New("keys such as device, transport and ranks apply to built-in suites: pass them to the command as arguments, or in env")
	case !t.inPython() && !reflect.ValueOf(t.Workload).IsZero():
		return errors.New("keys such as modes, learning_rate and threads apply to distributed, models, compression or frameworks: leave them out, or pass them in env")
	case t.Builtin != servingSuite && !reflect.ValueOf(t.Serving).IsZero():
		return errors.New("server and load apply to the serving suite: leave them out, or set builtin to serving")
	case isCommand && !reflect.ValueOf(t.Choices).IsZero():
		return errors.New("keys such as sizes, types and iterations apply to built-in suites: pass them to the command as arguments, or in env")
	}
	for key, glob := range map[string]string{"output": t.Output, "profile_output": t.ProfileOutput} {
		if _, err := filepath.Match(glob, ""); err != nil {
			return fmt.Errorf("%s %q is not a valid glob: %w", key, glob, err)
		}
	}
	for name, value := range t.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return fmt.Errorf("env has an entry %q, which cannot be an environment variable", name)
		}
	}
	if info, err := os.Stat(t.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s to measure in", t.Dir)
	}
	return t.engine().validate()
}

func (t task) hasSetup() bool { return strings.TrimSpace(t.Setup) != "" }

func (t task) needsSetup() bool { return t.hasSetup() && !t.SkipSetup }

func (t task) inDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.Dir, path)
}

func (t task) request() native.Request {
	return native.Request{
		Suite: t.Builtin, Quick: t.Quick, Device: t.Device, Group: t.Group, Choices: t.Choices,
		GPUs: len(host.GPUs().Models(t.environment)), Python: t.Python, Dir: t.Dir, Env: t.environment, Log: t.Log,
	}
}

func (t task) job(commands ...process.Command) process.Job {
	return process.Job{Commands: commands, Dir: t.Dir, Env: t.environment, Timeout: t.Timeout, Log: t.Log}
}

func (t task) logf(format string, arguments ...any) {
	name := t.Name
	if t.Version != "" {
		name += " at " + t.Version
	}
	fmt.Fprintf(t.Log, "%s: %s\n", name, secrets.MaskOutput(fmt.Sprintf(format, arguments...)))
}

func (t task) warnOnce(warning error, found result.Run) {
	key := t.Name + "\n" + warning.Error()
	_, guess := errors.AsType[formats.Guess](warning)
	if !t.Warned[key] && (!guess || t.IsNew == nil || t.IsNew(found)) {
		t.logf("%v", warning)
	}
	if t.Warned != nil {
		t.Warned[key] = true
	}
}

// blame names the suite in an error.
func (t task) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("suite %q: %w", t.Name, secrets.MaskError(err))
}
