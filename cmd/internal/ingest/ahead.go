package ingest

import (
	"bytes"
	"context"
	"os"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/result"
)

// ReadAhead starts to read a file, and returns the function that waits for its runs. Its warnings wait for that call.
func ReadAhead(p *project.Project, path string) func(context.Context) ([]result.Run, error) {
	read := func(s *source) ([]result.Run, error) { return readSource(p, s) }
	if info, err := os.Stat(p.Abs(path)); path != "-" && err == nil && info.Mode().IsRegular() {
		var warnings bytes.Buffer
		quiet, file, done := &project.Project{Options: p.Options, File: p.File}, source{path: path, named: true}, make(chan struct{})
		quiet.Log = &warnings
		go func() {
			defer close(done)
			file.runs, file.err = readSource(quiet, &file)
		}()
		read = func(s *source) ([]result.Run, error) {
			<-done
			_, _ = warnings.WriteTo(p.Log)
			*s = file
			return file.runs, file.err
		}
	}
	return func(ctx context.Context) (runs []result.Run, err error) {
		sources, err := readSourcesWith(ctx, p, []string{path}, read)
		for _, s := range sources {
			runs = append(runs, s.runs...)
		}
		return runs, err
	}
}
