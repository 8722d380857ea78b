package engine

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
)

//go:embed describe.py
var describeScript string

// Python is what describe.py says of an interpreter's environment. It is zero
// where there is no interpreter.
type Python struct {
	Executable string
	Prefixes   []string // a virtual environment's, then that of the Python it was made from
	Paths      []string // where it looks for packages
	Torch      struct{ Dir, Version, Commit, CUDA, HIP string }
}

// FindPython asks the interpreter about itself. That there is none is an error
// only if one was named.
func (r Runner) FindPython(ctx context.Context) (Python, error) {
	var python Python
	path := r.program(cmp.Or(r.Python, "python3"))
	if path == "" {
		if r.Python != "" {
			return python, fmt.Errorf("%w: there is no interpreter %s: correct python, or create it in setup with: python3 -m venv FOLDER", ErrNoEngine, r.Python)
		}
		return python, nil
	}
	printed, err := r.output(ctx, path, "-c", describeScript)
	if err != nil {
		return python, fmt.Errorf("ask Python where its packages are: %w", err)
	}
	// Start-up hooks may have printed before the script did.
	if err := json.Unmarshal([]byte(printed[strings.LastIndexByte(printed, '\n')+1:]), &python); err != nil {
		return python, fmt.Errorf("%s did not answer as Python 3 does: correct python", path)
	}
	return python, nil
}

// folders returns the folder of this name under each of the environment's prefixes.
func (p Python) folders(name string) []string {
	var folders []string
	for _, prefix := range p.Prefixes {
		folders = append(folders, filepath.Join(prefix, name))
	}
	return folders
}
