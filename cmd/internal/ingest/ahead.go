package ingest

import (
	"context"
	"os"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/result"
)

// ReadAhead starts to read a file, and returns the function that waits for its runs. Its warnings wait for that call.
func ReadAhead(p *project.Project, path string) func(context.Context) ([]result.Run, error) {
	read := func(s *source) { readSource(p, s) }
	if info, err := os.Stat(p.Abs(path)); path != "-" && err == nil && info.Mode().IsRegular() {
		file, done := source{path: path, named: true}, make(chan struct{})
		go func() {
			defer close(done)
			readSource(p, &file)
		}()
		read = func(s *source) {
			<-done
			*s = file
		}
	}
	return func(ctx context.Context) ([]result.Run, error) {
		runs, _, err := readRuns(ctx, p, []string{path}, read)
		return runs, err
	}
}
