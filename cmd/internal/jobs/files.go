package jobs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gatehouse/gate"
	"gatehouse/internal/text"
)

const maxVerdictBytes = 256 << 20

// WriteJSON writes a verdict in the form that ReadVerdict reads.
func WriteJSON(w io.Writer, v *gate.Verdict) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	// In a job's log the runner would obey this anywhere in a line.
	_, err := w.Write(bytes.ReplaceAll(encoded.Bytes(), []byte("##["), []byte(`##\u005b`)))
	return err
}

// ReadVerdict reads a verdict's JSON from a file, or from standard input for "-".
func (p *Project) ReadVerdict(path string) (*gate.Verdict, error) {
	source := p.Stdin
	if path != "-" {
		file, err := openFile(p.abs(path), path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	content, err := text.Read(source, maxVerdictBytes)
	var v gate.Verdict
	if err == nil {
		err = json.Unmarshal([]byte(content), &v)
	}
	switch {
	case v.Version > gate.VerdictVersion:
		err = fmt.Errorf("this verdict has version %d, from a newer gatehouse: upgrade to read it", v.Version)
	case err != nil:
		err = fmt.Errorf("not a verdict (%w): write one with `gatehouse gate --format json`", err)
	case v.Version == 0 || v.Outcome != gate.Pass && v.Outcome != gate.Fail && v.Outcome != gate.Remeasure:
		err = errors.New("not a verdict: write one with `gatehouse gate --format json`")
	default:
		return &v, nil
	}
	return nil, text.InFile(path, err)
}

// Files names where to write a verdict. An empty path is skipped.
type Files struct{ HTML, JSON string }

// DefaultFiles are where a CI job leaves its verdict unless told otherwise.
func (p *Project) DefaultFiles() Files {
	dir := filepath.Join(p.root, ownFolder)
	return Files{filepath.Join(dir, "report.html"), filepath.Join(dir, "verdict.json")}
}

// WriteFile writes a file whole or not at all. An empty path is skipped.
func (p *Project) WriteFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	path = p.abs(path)
	err := errors.Join(write(&content), p.prepareFolder(path))
	if info, statErr := os.Lstat(path); err == nil && statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, content.Bytes(), 0o666) // a link or a device, which a rename would replace
	} else if temporary := fmt.Sprintf("%s.%d.new", path, os.Getpid()); err == nil {
		if err = os.WriteFile(temporary, content.Bytes(), 0o666); err == nil {
			err = os.Rename(temporary, path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", p.shown(path), err)
	}
	p.logf("Wrote %s", p.shown(path))
	return nil
}
