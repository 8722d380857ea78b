package grid

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/warehouse/result"
)

// longestPause is how long finished cells wait for the rest. The machine of a
// later day is no longer the one that measured them.
const longestPause = 72 * time.Hour

// Sitting is all that has to be the same for a grid to go on where it stopped.
type Sitting struct {
	Dir       string       // of the journals
	Prepare   func() error // makes the folder that holds Dir
	Root      string       // of the code
	Repo      *git.Repo    // nil outside a repository
	Warehouse string
	Suite     config.Suite
	Cells     []config.Cell
	Facts     []string // such as the commit and the testbed
	Fresh     bool     // earlier cells are discarded
}

// Journal keeps each finished cell on disk until the grid's run is stored, so
// that even SIGKILL loses only the cell in hand. A nil Journal keeps nothing.
type Journal struct {
	Sitting
	dir      string
	sources  sources
	earlier  map[string]entry // by cell
	kept     int
	begun    bool // dir holds no cell of other code
	finished bool
}

type entry struct {
	Run      result.Run
	Reported []result.Result // before they were labelled
	Took     time.Duration
}

const sourcesFile = "sources.json"

// tuning matches the inherited variables that change what is measured.
var tuning = regexp.MustCompile(`^(PATH|PYTHON\w*|LD_\w+|VIRTUAL_ENV|CONDA_PREFIX|(NCCL|RCCL|CUDA|CUBLAS|CUDNN|HIP|ROCR|GLOO|OMP|MKL|UCX|FI|TORCH|PYTORCH|VLLM|MATRIX)_\w+)=`)

// OpenJournal finds what an earlier sitting finished. It writes nothing.
func OpenJournal(ctx context.Context, s Sitting) (*Journal, error) {
	j := &Journal{Sitting: s, earlier: map[string]entry{}}
	var err error
	if j.sources, err = readSources(ctx, s); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	program, _ := os.Executable()
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !tuning.MatchString(variable) })
	slices.Sort(variables)
	definition, err := s.Suite.Only(config.Cell{})
	if err != nil {
		return nil, err
	}
	settings := []any{definition, s.Suite.Quick}
	for _, cell := range s.Cells {
		settings = append(settings, cell.Settings)
	}
	key, err := json.Marshal([]any{s.Facts, s.Root, s.Warehouse, host, stamp(program), variables, settings, trackedChanges(ctx, s.Repo)})
	if err != nil {
		return nil, err
	}
	j.dir = filepath.Join(s.Dir, digest(key))
	if !s.Fresh {
		j.recall()
	}
	return j, nil
}

// recall takes a file that cannot be read for a cell that was not finished.
func (j *Journal) recall() {
	var then sources
	if readJSON(filepath.Join(j.dir, sourcesFile), &then) != nil || !then.unchanged() {
		return
	}
	for _, cell := range j.Cells {
		if e := (entry{}); readJSON(j.fileOf(cell), &e) == nil && time.Since(e.Run.Time) < longestPause {
			j.earlier[cell.String()] = e
		}
	}
	if j.kept = len(j.earlier); j.kept > 0 {
		j.sources, j.begun = then, true
	}
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:12])
}

func (j *Journal) fileOf(cell config.Cell) string {
	return filepath.Join(j.dir, digest([]byte(cell.String()))+".json")
}

func (j *Journal) find(cell config.Cell) (e entry, done bool) {
	if j != nil {
		e, done = j.earlier[cell.String()]
	}
	return e, done
}

// add passes over a cell that crashed or hung: the signal that ended the job may be why.
func (j *Journal) add(cell config.Cell, e entry) error {
	if j == nil || slices.ContainsFunc(e.Run.Results, func(r result.Result) bool {
		return r.Metric == result.SuiteMetric && r.Outcome != result.OutOfMemory
	}) {
		return nil
	}
	if !j.begun {
		j.removeOld()
		if err := errors.Join(j.Prepare(), os.RemoveAll(j.dir), os.MkdirAll(j.dir, 0o777)); err != nil {
			return err
		}
		j.begun = true
	}
	for i, reported := range e.Reported {
		e.Reported[i] = result.Result{Series: reported.Series}
	}
	j.kept++
	j.pause()
	return writeJSON(j.fileOf(cell), e)
}

// pause records the state of the code, and returns how many cells are kept.
func (j *Journal) pause() int {
	if j == nil || !j.begun {
		return 0
	}
	j.sources.dropOutputs()
	if writeJSON(filepath.Join(j.dir, sourcesFile), j.sources) != nil {
		return 0
	}
	return j.kept
}

// outdatedBy forgets the earlier cells if a new one found other software behind the same interpreter.
func (j *Journal) outdatedBy(parts []part) (outdated bool) {
	for _, old := range parts {
		if _, resumed := j.find(old.cell); !resumed {
			continue
		}
		outdated = outdated || slices.ContainsFunc(parts, func(fresh part) bool {
			_, resumed := j.find(fresh.cell)
			return !resumed && fresh.cell.Runner.Python == old.cell.Runner.Python && versionsDiffer(old.run, fresh.run)
		})
	}
	if outdated {
		j.earlier, j.kept, j.begun = nil, 0, false
	}
	return outdated
}

func versionsDiffer(a, b result.Run) bool {
	return slices.ContainsFunc([]string{"driver", "cuda", "nccl", "pytorch", "kernel"}, func(name string) bool {
		return a.Environment[name] != "" && b.Environment[name] != "" && a.Environment[name] != b.Environment[name]
	})
}

func (j *Journal) finish() {
	if j != nil {
		j.finished = true
	}
}

// Close removes the journal of a grid that was finished. Call it once the run is stored.
func (j *Journal) Close() {
	if j.finished {
		_ = os.RemoveAll(j.dir)
		_ = os.Remove(j.Dir) // only if it is empty
	}
}

var journalName = regexp.MustCompile(`^[0-9a-f]{24}$`)

func (j *Journal) removeOld() {
	entries, _ := os.ReadDir(j.Dir)
	for _, old := range entries {
		if info, err := old.Info(); err == nil && journalName.MatchString(old.Name()) && time.Since(info.ModTime()) > longestPause {
			_ = os.RemoveAll(filepath.Join(j.Dir, old.Name()))
		}
	}
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.%d.new", path, os.Getpid())
	if err := os.WriteFile(temporary, content, 0o666); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
