package grid

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"gatehouse/internal/durable"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// longestPause is how long finished measurements wait for the rest. The machine
// of a later day is no longer the one that made them.
const longestPause = 72 * time.Hour

const sourcesFile, entrySuffix = "sources.json", ".entry"

// ErrOutdated says that a Journal has forgotten its earlier measurements.
var ErrOutdated = errors.New("the software has changed since the interruption, so everything is measured again")

// Journal keeps each finished cell or trial on disk until the job is done, so
// that even SIGKILL loses only the one in hand. A nil Journal keeps nothing.
type Journal struct {
	inputs   Inputs
	dir      string
	sources  sources
	earlier  map[string]entry // by name
	kept     int
	begun    bool // dir holds nothing of other code
	finished bool
}

type entry struct {
	Name     string // of a cell or a trial
	Python   string // its cell's, since another may rightly have other versions
	Run      result.Run
	Reported []result.Series // before they were labelled
	Took     time.Duration
}

// OpenJournal finds what an earlier job finished. It writes nothing.
func OpenJournal(s Inputs) (*Journal, error) {
	sources, err := readSources(s)
	if err != nil {
		return nil, err
	}
	key, err := s.key()
	if err != nil {
		return nil, err
	}
	j := &Journal{inputs: s, dir: filepath.Join(s.Dir, key), sources: sources, earlier: map[string]entry{}}
	if !s.Fresh {
		j.load()
	}
	return j, nil
}

// load takes a file that cannot be read for a measurement that was not finished.
func (j *Journal) load() {
	var then sources
	if readJSON(filepath.Join(j.dir, sourcesFile), &then) != nil || !then.unchanged() {
		return
	}
	files, _ := os.ReadDir(j.dir)
	for _, file := range files {
		var e entry
		if filepath.Ext(file.Name()) == entrySuffix && readJSON(filepath.Join(j.dir, file.Name()), &e) == nil && time.Since(e.Run.Time) < longestPause {
			j.earlier[e.Name] = e
		}
	}
	if j.kept = len(j.earlier); j.kept > 0 {
		j.sources, j.begun = then, true
	}
}

// Earlier returns the runs that an earlier job kept, by name.
func (j *Journal) Earlier() map[string]result.Run {
	runs := map[string]result.Run{}
	if j != nil {
		for name, e := range j.earlier {
			runs[name] = e.Run
		}
	}
	return runs
}

func (j *Journal) find(name string) (e entry, done bool) {
	if j != nil {
		e, done = j.earlier[name]
	}
	return e, done
}

// Keep adds a run of a cell under a name of the caller's. Its only error is ErrOutdated.
func (j *Journal) Keep(name string, cell suitefile.Cell, run result.Run) error {
	return j.add(entry{Name: name, Python: cell.Runner.Python, Run: run})
}

// add passes over what crashed or hung: the signal that ended the job may be why.
func (j *Journal) add(e entry) error {
	if j == nil {
		return nil
	}
	for _, old := range j.earlier {
		if old.Python == e.Python && versionsDiffer(old.Run, e.Run) {
			j.earlier, j.kept, j.begun = nil, 0, false
			return ErrOutdated
		}
	}
	if slices.ContainsFunc(e.Run.Results, func(r result.Result) bool { return r.Metric == result.SuiteMetric && r.Outcome != result.OutOfMemory }) {
		return nil
	}
	if err := j.write(e); err != nil {
		j.inputs.Logf("warning: this will be measured again after an interruption: %v", err)
	}
	return nil
}

func versionsDiffer(a, b result.Run) bool {
	return slices.ContainsFunc([]string{"driver", "cuda", "nccl", "pytorch", "kernel"}, func(name string) bool {
		return a.Environment[name] != "" && b.Environment[name] != "" && a.Environment[name] != b.Environment[name]
	})
}

func (j *Journal) write(e entry) error {
	if !j.begun {
		j.removeOld()
		if err := errors.Join(j.inputs.Prepare(), os.RemoveAll(j.dir), os.MkdirAll(j.dir, 0o777)); err != nil {
			return err
		}
		j.begun = true
	}
	j.Pause()
	err := writeJSON(filepath.Join(j.dir, digest([]byte(e.Name))+entrySuffix), e)
	if err == nil {
		j.kept++
	}
	return err
}

// Pause records the state of the code, and returns how many measurements are kept.
func (j *Journal) Pause() int {
	if j == nil || !j.begun {
		return 0
	}
	j.sources.dropOutputs()
	if writeJSON(filepath.Join(j.dir, sourcesFile), j.sources) != nil {
		return 0
	}
	return j.kept
}

// Finish notes that nothing is left to measure.
func (j *Journal) Finish() {
	if j != nil {
		j.finished = true
	}
}

// Close removes a journal that is finished. Call it once the results are stored.
func (j *Journal) Close() {
	if j != nil && j.finished {
		_ = os.RemoveAll(j.dir)
		_ = os.Remove(j.inputs.Dir) // only if it is empty
	}
}

var journalName = regexp.MustCompile(`^[0-9a-f]{24}$`)

func (j *Journal) removeOld() {
	entries, _ := os.ReadDir(j.inputs.Dir)
	for _, old := range entries {
		if info, err := old.Info(); err == nil && journalName.MatchString(old.Name()) && time.Since(info.ModTime()) > longestPause {
			_ = os.RemoveAll(filepath.Join(j.inputs.Dir, old.Name()))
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
	return durable.Write(path, content)
}
