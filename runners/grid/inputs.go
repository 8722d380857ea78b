package grid

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"regexp"
	"slices"

	"gatehouse/runners/suitefile"
)

// Inputs are all that has to be the same for a grid or a search to go on where it stopped.
type Inputs struct {
	Dir       string                   // of the journals
	Prepare   func() error             // makes the folder that holds Dir
	Root      string                   // of the code
	Changes   string                   // what git says of the tracked files: the commit and the diff
	Untracked func() ([]string, error) // the files that git neither tracks nor ignores; nil without a commit
	Warehouse string
	Suite     suitefile.Suite
	Cells     []suitefile.Cell
	Facts     []string // such as the commit and the testbed
	Logf      func(format string, args ...any)
	Fresh     bool // earlier measurements are discarded
}

// shaping matches the inherited variables that change what is measured.
var shaping = regexp.MustCompile(`^(PATH|PYTHON\w*|LD_\w+|VIRTUAL_ENV|CONDA_PREFIX|(NCCL|RCCL|CUDA|CUBLAS|CUDNN|HIP|ROCR|GLOO|OMP|MKL|UCX|FI|TORCH|PYTORCH|VLLM|MATRIX)_\w+)=`)

// key is the same for jobs that may share their measurements, as far as git vouches for the code.
func (s Inputs) key() (string, error) {
	host, _ := os.Hostname()
	program, _ := os.Executable()
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !shaping.MatchString(variable) })
	slices.Sort(variables)
	definition, err := s.Suite.Only(suitefile.Cell{})
	if err != nil {
		return "", err
	}
	settings := []any{definition, s.Suite.Quick}
	for _, cell := range s.Cells {
		settings = append(settings, cell.Settings)
	}
	key, err := json.Marshal([]any{s.Facts, s.Root, s.Warehouse, host, stamp(program), variables, settings, digest([]byte(s.Changes))})
	return digest(key), err
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:12])
}
