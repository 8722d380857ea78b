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

// source is a file of results.
type source struct {
	path   string // as the user would type it; "-" is standard input
	named  bool   // by the user, and not found in a folder or by a glob
	format string
	runs   []result.Run
	spool  *formats.Spool // which has the runs' results, if the file was streamed
	opened []string       // the other files that its format referred to
	// unnamed says that its benchmark is named after its tool, for want of a model.
	unnamed  bool
	warnings []remark
	err      error
}

// Read returns the runs in files, folders and globs, and the file that each came from.
func Read(ctx context.Context, p *project.Project, paths []string) (runs []result.Run, origins []string, err error) {
	return readRuns(ctx, p, paths, func(s *source) { readSource(p, s) })
}

func readRuns(ctx context.Context, p *project.Project, paths []string, read func(*source)) (runs []result.Run, origins []string, err error) {
	sources, err := readSources(ctx, p, paths, read)
	if err == nil {
		err = stampSources(ctx, p, sources)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, s := range sources {
		runs, origins = append(runs, s.runs...), append(origins, slices.Repeat([]string{s.path}, len(s.runs))...)
	}
	return runs, origins, nil
}

// readSources returns the files that hold results, with only what they say themselves.
func readSources(ctx context.Context, p *project.Project, paths []string, read func(*source)) ([]source, error) {
	sources, err := findSources(p, paths)
	if err != nil {
		return nil, err
	}
	var bad []error
	var warnings []remark
	for i := 0; i < len(sources) && len(bad) < mostShown; i++ {
		s := &sources[i]
		read(s)
		if s.err != nil && !errors.Is(s.err, formats.ErrUnknownFormat) {
			bad = append(bad, s.err)
		}
		warnings = append(warnings, s.warnings...)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	warnOnce(p, "", warnings)
	if len(bad) > 0 {
		return nil, errors.Join(bad...)
	}
	return withResults(p, sources)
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

// options have the importers report to s.
func (s *source) options(p *project.Project) formats.Options {
	folder := filepath.Dir(p.Abs(s.path))
	options := formats.Options{Layouts: p.File.Layouts(), Recognised: func(format string) { s.format = format }, Warn: func(warning error) {
		unnamed := errors.Is(warning, formats.ErrNoModel)
		s.unnamed = s.unnamed || unnamed
		if !unnamed || fieldsOf(p, s.path)["param.model"] == "" {
			s.warnings = append(s.warnings, remark{s.path, warning})
		}
	}}
	if s.path != "-" {
		options.Siblings, options.Parent = watchedFolder{folder, &s.opened}, watchedFolder{filepath.Dir(folder), &s.opened}
	}
	return options
}

func readSource(p *project.Project, s *source) {
	if s.path == "-" {
		s.runs, s.err = s.options(p).Read("standard input", p.Stdin)
		return
	}
	if !s.named && isProjectFile(s.path) {
		s.err = notResults{fmt.Errorf("%s: by its name it is code or documentation: name it by itself if it holds results", s.path)}
		return
	}
	var file *os.File
	if file, s.err = project.OpenFile(p.Abs(s.path), s.path); s.err != nil {
		return
	}
	defer file.Close()
	s.runs, s.err = s.options(p).Read(s.path, file)
	if !s.named && isDocument(s.path) {
		doubtDocument(s)
	}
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
	if err := p.Stamp(ctx, all); err != nil {
		return err
	}
	for i := range sources {
		sources[i].runs, all = all[:len(sources[i].runs)], all[len(sources[i].runs):]
	}
	warnOfLookalikes(p, sources)
	return nil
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
