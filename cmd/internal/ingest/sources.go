package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// ReadAs says how to read every file, and outranks gatehouse.yaml.
func (rd *Reader) ReadAs(flags formats.Import) {
	rd.imports = append(rd.imports, flags)
}

// NameAlike gives one name to the results of files that name no benchmark, so that two such files can be compared.
func (rd *Reader) NameAlike(paths []string) {
	if !slices.ContainsFunc(paths, func(path string) bool { _, err := os.Stat(rd.folder.Abs(path)); return err != nil && path != "-" }) {
		rd.imports = slices.Insert(rd.imports, 0, formats.Import{Benchmark: "results"})
	}
}

// source is a file of results.
type source struct {
	path    string // as the user would type it; "-" is standard input
	named   bool   // by the user, and not found in a folder or by a glob
	format  string
	runs    []result.Run
	table   longFile  // which has the runs' results, if the file was read in bulk
	copy    *os.File  // of a long file that is gzipped or a pipe
	content io.Reader // in place of the file, if that has been read from
	opened  []string  // the other files that its format referred to
	// unnamed says that its benchmark is named after its tool, for want of a model.
	unnamed  bool
	reread   bool // its format is one of the rereadSuites
	warnings []fileWarning
	err      error
}

// name is what messages call it.
func (s *source) name() string {
	if s.path == "-" {
		return "standard input"
	}
	return s.path
}

// noteFile lets a run be found by its file. The folders further up would tell only of this machine.
// A run with an id was stored elsewhere before, and stays as it is.
func (s *source) noteFile(run *result.Run) {
	if s.path == "-" || run.ID != "" {
		return
	}
	name := filepath.Base(s.path)
	if folder := filepath.Base(filepath.Dir(s.path)); strings.Trim(folder, "./") != "" {
		name = folder + "/" + name
	}
	environment := map[string]string{result.FileKey: strings.ToValidUTF8(name, "?")}
	maps.Copy(environment, run.Environment)
	run.Environment = environment
}

// Read returns the runs in files, folders and globs, and the file that each came from.
func (rd *Reader) Read(ctx context.Context, paths []string) (runs []result.Run, origins []string, err error) {
	sources, err := rd.readSources(ctx, paths, rd.readSource)
	if err == nil {
		err = rd.stampSources(ctx, sources)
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
func (rd *Reader) readSources(ctx context.Context, paths []string, read func(*source)) ([]source, error) {
	sources, err := rd.findSources(paths)
	if err != nil {
		return nil, err
	}
	var bad []error
	for i := 0; i < len(sources) && len(bad) < mostShown; i++ {
		s := &sources[i]
		read(s)
		s.reread = s.table == nil && len(s.runs) > 0 && s.runs[0].ID == "" && slices.Contains(rereadSuites, s.runs[0].Suite)
		if s.err != nil && !errors.Is(s.err, formats.ErrUnknownFormat) {
			bad = append(bad, s.err)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	sources = dropCopies(sources)
	rd.logReading(ctx, sources)
	if len(bad) > 0 {
		return nil, errors.Join(bad...)
	}
	return rd.withResults(sources)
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
func (rd *Reader) options(s *source) formats.Options {
	folder := filepath.Dir(rd.folder.Abs(s.path))
	options := formats.Options{Imports: rd.imports, Recognised: func(format string) { s.format = format }, Warn: func(warning error) {
		unnamed := errors.Is(warning, formats.ErrNoModel)
		s.unnamed = s.unnamed || unnamed
		if !unnamed || rd.fieldsOf(s.path)["param.model"] == "" {
			s.warnings = append(s.warnings, fileWarning{s.path, warning})
		}
	}}
	if s.path != "-" {
		options.Siblings, options.Parent = watchedFolder{folder, &s.opened}, watchedFolder{filepath.Dir(folder), &s.opened}
	}
	return options
}

func (rd *Reader) readSource(s *source) {
	if s.content != nil {
		s.runs, s.err = rd.options(s).Read(s.name(), s.content)
		return
	}
	if !s.named && isProjectFile(s.path) {
		s.err = notResults{fmt.Errorf("%s: by its name it is code or documentation: name it by itself if it holds results", s.path)}
		return
	}
	if !s.named && isByProduct(s.path) {
		s.err = notResults{fmt.Errorf("%s: by its name it holds the details of a result that another file sums up", s.path)}
		return
	}
	var file io.ReadCloser
	if file, s.err = rd.folder.OpenInput(s.path); s.err != nil {
		return
	}
	defer file.Close()
	s.runs, s.err = rd.options(s).Read(s.name(), file)
	if !s.named && isDocument(s.path) {
		skipPlainDocument(s)
	}
}

// stampSources labels runs that may be stored.
func (rd *Reader) stampSources(ctx context.Context, sources []source) error {
	rd.markExperiments(ctx, sources)
	return rd.placeSources(ctx, sources)
}

// markExperiments keeps out of the baseline the runs that would take the commit of a checkout that differs from it.
func (rd *Reader) markExperiments(ctx context.Context, sources []source) {
	var files []string
	var ofCheckout []*result.Run
	for _, s := range sources {
		files = append(append(files, rd.folder.Abs(s.path)), s.opened...)
		for i := range s.runs {
			if run := &s.runs[i]; run.Commit == "" && run.Role != result.Reference {
				ofCheckout = append(ofCheckout, run)
			}
		}
	}
	if len(ofCheckout) > 0 && rd.place.IsExperiment(ctx, files...) {
		for _, run := range ofCheckout {
			run.Role = result.Experiment
		}
	}
}

// placeSources asks git once for all the files, since a history may have thousands.
func (rd *Reader) placeSources(ctx context.Context, sources []source) error {
	var all []result.Run
	for _, s := range sources {
		if err := rd.checkOneCommit(s.runs); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		all = append(all, s.runs...)
	}
	if err := rd.checkOneCommit(all); err != nil {
		return fmt.Errorf("%s and the files after it: %w", sources[0].path, err)
	}
	if err := rd.place.Stamp(ctx, all, rd.storage); err != nil {
		return err
	}
	for i := range sources {
		sources[i].runs, all = all[:len(sources[i].runs)], all[len(sources[i].runs):]
	}
	rd.warnOfUnlikeRepeats(sources)
	return nil
}

// checkOneCommit keeps --commit from folding a history into one commit.
func (rd *Reader) checkOneCommit(runs []result.Run) error {
	first := ""
	for _, run := range runs {
		if first == "" {
			first = run.Commit
		}
		if rd.place.Given.Commit != "" && run.Commit != "" && run.Commit != first {
			return fmt.Errorf("it holds runs of several commits, such as %s and %s: leave out --commit", first, run.Commit)
		}
	}
	return nil
}

// ReadAhead starts to read a file, and returns the function that waits for its runs. Its warnings wait for that call.
func (rd *Reader) ReadAhead(path string) func(context.Context) ([]result.Run, error) {
	read := func(s *source) { rd.readSource(s) }
	if info, err := os.Stat(rd.folder.Abs(path)); path != "-" && err == nil && info.Mode().IsRegular() {
		file, done := source{path: path, named: true}, make(chan struct{})
		go func() {
			defer close(done)
			rd.readSource(&file)
		}()
		read = func(s *source) {
			<-done
			*s = file
		}
	}
	return func(ctx context.Context) (runs []result.Run, err error) {
		sources, err := rd.readSources(ctx, []string{path}, read)
		if err == nil {
			err = rd.placeSources(ctx, sources)
		}
		if err != nil {
			return nil, err
		}
		for _, s := range sources {
			runs = append(runs, s.runs...)
		}
		return runs, nil
	}
}
