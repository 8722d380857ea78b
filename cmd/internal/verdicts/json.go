package verdicts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse/text"
)

const maxVerdictBytes = 256 << 20

// WriteJSON writes a verdict in the form that Read reads.
func WriteJSON(w io.Writer, v *gate.Verdict) error { return display.WriteJSON(w, v, "") }

// Read reads a verdict's JSON from a file, or from standard input for "-".
func Read(p *project.Project, path string) (*gate.Verdict, error) {
	source, err := p.OpenInput(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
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
