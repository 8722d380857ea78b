// Package formats turns benchmark output into runs. A file is recognised by
// its content, so its name and extension do not matter.
package formats

import (
	"errors"
	"io"
	"io/fs"
	"strings"

	"gatehouse/internal/text"
	"gatehouse/warehouse/result"
)

const maxFileBytes = 1 << 30

// input is one decoded file.
type input struct {
	name    string
	content string
	warn    func(error)
}

type format struct {
	description string
	suite       string // for runs that name none
	recognise   func(content string) bool
	parse       func(input) ([]result.Run, error)
}

// The first format that recognises a file reads it.
var formats = []format{
	{"gatehouse's JSON", "imported", isOwnJSON, parseOwnJSON},
	{"nccl-tests logs", "nccl-tests", isNCCLLog, parseNCCLLog},
	{"rccl-tests CSV", "nccl-tests", isRCCLTable, parseRCCLTable},
	{`CSV with the columns "benchmark", "unit" and "value"`, "imported", isPlainTable, parsePlainTable},
}

// Read returns the runs in r, normalized and checked. What the file does not
// state, such as the commit, is left empty. Errors start with name and, where
// there is one, the line.
func Read(name string, r io.Reader) ([]result.Run, error) {
	return ReadWithWarnings(name, r, func(error) {})
}

// ReadWithWarnings is Read, and calls warn about parts of the file that it left out.
func ReadWithWarnings(name string, r io.Reader, warn func(error)) ([]result.Run, error) {
	runs, err := read(name, r, func(warning error) { warn(text.InFile(name, warning)) })
	if err != nil {
		return nil, text.InFile(name, err)
	}
	return runs, nil
}

func read(name string, r io.Reader, warn func(error)) ([]result.Run, error) {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
			return nil, text.TooLarge(maxFileBytes)
		}
	}
	content, err := text.Read(r, maxFileBytes)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(content) == "" {
		return nil, errors.New("the file is empty: check that the benchmark ran and wrote its results here")
	}
	var known []string
	for _, f := range formats {
		if f.recognise(content) {
			return f.read(input{name, content, warn})
		}
		known = append(known, f.description)
	}
	return nil, text.Errorf(1, "not a format that gatehouse knows; it reads %s (see docs/formats.md)", strings.Join(known, "; "))
}

func (f format) read(in input) ([]result.Run, error) {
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
