// Package formats turns benchmark output into runs. A file is recognised by
// its content, so its name and extension do not matter.
package formats

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"gatehouse/internal/text"
	"gatehouse/warehouse/result"
)

const maxFileBytes = 1 << 30

// ErrUnknownFormat is wrapped by the error for a file that is no benchmark's output.
var ErrUnknownFormat = errors.New("not a format that gatehouse knows")

type format struct {
	description string
	suite       string // for runs that name none
	recognise   func(*input) bool
	parse       func(*input) ([]result.Run, error)
}

// The first format that recognises a file reads it.
var formats = slices.Concat([]format{
	{"gatehouse's JSON", "imported", isOwnJSON, parseOwnJSON},
}, gpuFormats, []format{
	{`CSV with the columns "benchmark", "unit" and "value"`, "imported", isPlainTable, parsePlainTable},
})

// Options say what a file does not. The zero value reads every known format.
type Options struct {
	// Benchmark names the results of a file that does not name them itself, such as a training log.
	Benchmark string
	// Layouts say how to read tables and logs. Of those that apply to a file, a later one outranks an earlier.
	Layouts []Layout
	// Siblings is the file's folder, for formats that refer to other files.
	Siblings fs.FS
	// Warn is told about parts of the file that were left out.
	Warn func(error)
}

// Read is Options.Read with no options.
func Read(name string, r io.Reader) ([]result.Run, error) { return Options{}.Read(name, r) }

// ReadWithWarnings is Options.Read with Warn set.
func ReadWithWarnings(name string, r io.Reader, warn func(error)) ([]result.Run, error) {
	return Options{Warn: warn}.Read(name, r)
}

// Read returns the runs in r, normalized and checked. What the file does not
// state, such as the commit, is left empty. Errors start with name and, where
// there is one, the line.
func (o Options) Read(name string, r io.Reader) ([]result.Run, error) {
	runs, err := o.read(name, r)
	if err != nil {
		return nil, text.InFile(name, err)
	}
	return runs, nil
}

func (o Options) read(name string, r io.Reader) ([]result.Run, error) {
	content, err := readText(r)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(content) == "" {
		return nil, errors.New("the file is empty: check that the benchmark ran and wrote its results here")
	}
	in := newInput(name, content, o)
	for _, f := range formats {
		if f.recognise(in) {
			return f.read(in)
		}
	}
	return nil, text.Errorf(1, "%w (see docs/formats.md)", ErrUnknownFormat)
}

func readText(r io.Reader) (string, error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
			return "", text.TooLarge(maxFileBytes)
		}
	}
	return text.Read(r, maxFileBytes)
}

func (f format) read(in *input) ([]result.Run, error) {
	runs, err := f.parse(in)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, errors.New("the file holds no results: check that the benchmark ran to its end")
	}
	for i := range runs {
		run := &runs[i]
		if run.Suite == "" {
			run.Suite = f.suite
		}
		for j := range run.Results {
			run.Results[j].Normalize()
		}
		if err := run.Check(); err != nil {
			return nil, err
		}
	}
	return runs, nil
}
