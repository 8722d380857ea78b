package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// ReadAs says how to read every file, and outranks gatehouse.yaml.
func ReadAs(p *project.Project, flags config.Import) {
	p.File.Entries = append(p.File.Entries, flags)
}

// NameAlike gives one name to the results of files that name no benchmark, so that two such files can be compared.
func NameAlike(p *project.Project, paths []string) {
	if !slices.ContainsFunc(paths, func(path string) bool { _, err := os.Stat(p.Abs(path)); return err != nil && path != "-" }) {
		p.File.Entries = slices.Insert(p.File.Entries, 0, config.Import{Benchmark: "results"})
	}
}

// mostShown is how many files that are bad, or were passed over, are named.
const mostShown = 10

// source is a file of results.
type source struct {
	path   string // as the user would type it; "-" is standard input
	named  bool   // by the user, and not found in a folder or by a glob
	format string
	runs   []result.Run
	spool  *formats.Spool // which has the runs' results, if the file was streamed
	opened []string       // the other files that its format referred to
	err    error
}

// Read returns the runs in files, folders and globs, and the file that each came from.
func Read(ctx context.Context, p *project.Project, paths []string) (runs []result.Run, origins []string, err error) {
	sources, err := readSources(ctx, p, paths)
	for _, s := range sources {
		runs, origins = append(runs, s.runs...), append(origins, slices.Repeat([]string{s.path}, len(s.runs))...)
	}
	return runs, origins, err
}

func readSources(ctx context.Context, p *project.Project, paths []string) ([]source, error) {
	return readSourcesWith(ctx, p, paths, func(s *source) ([]result.Run, error) { return readSource(p, s) })
}

func readSourcesWith(ctx context.Context, p *project.Project, paths []string, read func(*source) ([]result.Run, error)) ([]source, error) {
	sources, err := findSources(p, paths)
	if err != nil {
		return nil, err
	}
	var bad []error
	for i := range sources {
		s := &sources[i]
		if s.runs, s.err = read(s); s.err != nil && !errors.Is(s.err, formats.ErrUnknownFormat) {
			if bad = append(bad, s.err); len(bad) == mostShown {
				break
			}
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	if len(bad) > 0 {
		return nil, errors.Join(bad...)
	}
	if sources, err = withResults(p, sources); err != nil {
		return nil, err
	}
	if err = stampSources(ctx, p, sources); err == nil {
		warnOfLookalikes(p, sources)
	}
	return sources, err
}

// watchedFolder notes which of its files are opened.
type watchedFolder struct {
	path   string
	opened *[]string
}

func (f watchedFolder) Open(name string) (fs.File, error) {
	file, err := os.DirFS(f.path).Open(name)
	if err == nil {
		*f.opened = append(*f.opened, filepath.Join(f.path, name))
	}
	return file, err
}

func readSource(p *project.Project, s *source) ([]result.Run, error) {
	options := formats.Options{Layouts: p.File.Layouts(), Warn: p.Warn, Recognised: func(format string) { s.format = format }}
	if s.path == "-" {
		return options.Read("standard input", p.Stdin)
	}
	if !s.named && isProjectFile(s.path) {
		return nil, notResults{fmt.Errorf("%s: by its name it is code or documentation: name it by itself if it holds results", s.path)}
	}
	file, err := project.OpenFile(p.Abs(s.path), s.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	folder := filepath.Dir(p.Abs(s.path))
	options.Siblings, options.Parent = watchedFolder{folder, &s.opened}, watchedFolder{filepath.Dir(folder), &s.opened}
	if !s.named && isDocument(s.path) {
		return readDocument(p, options, s.path, file)
	}
	return options.Read(s.path, file)
}

// withResults drops the files that are a part of another's results, and those that
// merely lie in a folder. A file that the user named has to be one or the other.
func withResults(p *project.Project, sources []source) (kept []source, err error) {
	isPart, seen := map[string]bool{}, map[string]bool{}
	for _, s := range sources {
		for _, path := range s.opened {
			isPart[path] = isPart[path] || s.err == nil
		}
	}
	var passedOver []error
	for _, s := range sources {
		switch {
		case s.err != nil && isPart[p.Abs(s.path)]:
		case s.err != nil && s.named:
			return nil, s.err
		case s.err != nil:
			passedOver = append(passedOver, s.err)
		case len(s.opened) == 0:
			kept = append(kept, s)
		default:
			// Each of the files that hold one run between them gives that run.
			if _, digest := s.runs[0].Identity(); !seen[digest] {
				kept, seen[digest] = append(kept, s), true
			}
		}
	}
	for _, reason := range passedOver[:min(len(passedOver), mostShown)] {
		p.Warn(fmt.Errorf("passed over %w", reason))
	}
	if len(passedOver) > mostShown {
		p.Warn(fmt.Errorf("passed over %d more files", len(passedOver)-mostShown))
	}
	if len(kept) == 0 && len(sources) > 0 {
		return nil, errors.New("none of the files holds results: check the path")
	}
	return kept, nil
}

// stampSources asks git once for all the files, since a history may have thousands.
func stampSources(ctx context.Context, p *project.Project, sources []source) error {
	var all []result.Run
	for _, s := range sources {
		if err := checkOneCommit(p, s.runs); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		all = append(all, s.runs...)
	}
	if err := checkOneCommit(p, all); err != nil {
		return fmt.Errorf("%s and the files after it: %w", sources[0].path, err)
	}
	err := p.Stamp(ctx, all)
	for i := range sources {
		sources[i].runs, all = all[:len(sources[i].runs)], all[len(sources[i].runs):]
	}
	return err
}

// checkOneCommit keeps --commit from folding a history into one commit.
func checkOneCommit(p *project.Project, runs []result.Run) error {
	first := ""
	for _, run := range runs {
		if first == "" {
			first = run.Commit
		}
		if p.Commit != "" && run.Commit != "" && run.Commit != first {
			return fmt.Errorf("it holds runs of several commits, such as %s and %s: leave out --commit", first, run.Commit)
		}
	}
	return nil
}
