package python

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/native"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

//go:embed probe.py
var probe string

const oldestMinor = 10

// Interpreter is what a Python says of itself.
type Interpreter struct {
	Executable string
	Minor      int
	Packages   map[string]bool // which of those asked for it has
	CUDA       bool            // its PyTorch is built for NVIDIA's GPUs
	OtherGPUs  int             // those that its PyTorch sees and NVML does not, as under ROCm
}

// Find asks an interpreter about itself, in the job's folder and environment.
// It imports no framework, so it takes a moment.
func Find(ctx context.Context, name string, job process.Job, packages ...string) (Interpreter, error) {
	name = cmp.Or(name, "python3")
	var printed bytes.Buffer
	// The shell seeks it on the job's PATH, which need not be this process's.
	job.Commands = []process.Command{{Args: append([]string{"/bin/sh", "-c", `exec "$0" "$@"`, name, "-c", probe}, packages...)}}
	job.Stdout, job.Log, job.Timeout = &printed, nil, 2*time.Minute
	ending, err := job.Run(ctx)
	if err != nil {
		return Interpreter{}, err
	}
	var found Interpreter
	answer := strings.TrimSpace(printed.String())
	if ending.Outcome != result.OK || json.Unmarshal([]byte(answer[strings.LastIndexByte(answer, '\n')+1:]), &found) != nil {
		return found, fmt.Errorf("%w: %s did not answer as Python 3 does: name an interpreter with \"python:\" in the suite, or create one in setup with: python3 -m venv FOLDER\n%s",
			native.ErrNoEngine, name, ending.Tail)
	}
	if found.Minor < oldestMinor {
		return found, fmt.Errorf("%w: %s is Python 3.%d: name one from 3.%d up with \"python:\" in the suite", native.ErrNoEngine, found.Executable, found.Minor, oldestMinor)
	}
	return found, nil
}

// Lacks names those of the packages that Find did not find, with the line that installs them.
func (i Interpreter) Lacks(packages ...string) string {
	return i.LacksAt(`with "python:" in the suite`, packages...)
}

// LacksAt is Lacks for an interpreter that the suite names in another place.
func (i Interpreter) LacksAt(place string, packages ...string) string {
	missing := slices.DeleteFunc(slices.Clone(packages), func(name string) bool { return i.Packages[name] })
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("%s has no package %s; name another interpreter %s, or install it (for CI, in the suite's setup) with: %[1]s -m pip install %[4]s",
		i.Executable, strings.Join(missing, " or "), place, strings.Join(missing, " "))
}
