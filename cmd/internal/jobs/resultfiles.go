package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/cmd/internal/config"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// ReadAs says how to read every file, and outranks gatehouse.yaml.
func (p *Project) ReadAs(flags config.Import) {
	p.file.Entries = append(p.file.Entries, flags)
}

// NameAlike gives one name to the results of files that name no benchmark, so that two such files can be compared.
func (p *Project) NameAlike(paths []string) {
	if !slices.ContainsFunc(paths, func(path string) bool { _, err := os.Stat(p.abs(path)); return err != nil && path != "-" }) {
		p.file.Entries = slices.Insert(p.file.Entries, 0, config.Import{Benchmark: "results"})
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

// readFiles returns the runs in files, folders and globs, and the file that each came from.
func (p *Project) readFiles(ctx context.Context, paths []string) (runs []result.Run, origins []string, err error) {
	sources, err := p.readSources(ctx, paths)
	for _, s := range sources {
		runs, origins = append(runs, s.runs...), append(origins, slices.Repeat([]string{s.path}, len(s.runs))...)
	}
	return runs, origins, err
}

func (p *Project) readSources(ctx context.Context, paths []string) ([]source, error) {
	return p.readSourcesWith(ctx, paths, p.readSource)
}

func (p *Project) readSourcesWith(ctx context.Context, paths []string, read func(*source) ([]result.Run, error)) ([]source, error) {
	sources, err := p.findSources(paths)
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
	if sources, err = p.withResults(sources); err != nil {
		return nil, err
	}
	if err = p.stampSources(ctx, sources); err == nil {
		p.warnOfLookalikes(sources)
	}
	return sources, err
}

func (p *Project) findSources(paths []string) (sources []source, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		info, statErr := os.Stat(p.abs(path))
		var found []string
		switch {
		case statErr == nil && info.IsDir() && path != "-":
			found, err = p.filesUnder(path)
		case statErr != nil && strings.ContainsAny(path, "*?[{"):
			found, err = p.filesMatching(path)
		default:
			sources, seen[p.abs(path)] = append(sources, source{path: path, named: true}), true
			continue
		}
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: there are no files there: check the path, and that the benchmark ran", path)
		}
		for _, file := range found {
			if !seen[file] {
				sources, seen[file] = append(sources, source{path: p.shown(file)}), true
			}
		}
	}
	return sources, nil
}

// filesUnder leaves out what is hidden, such as .git, and what is not a plain file.
func (p *Project) filesUnder(folder string) (files []string, err error) {
	root := p.abs(folder)
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch path := filepath.Join(root, name); {
		case err != nil:
			return fmt.Errorf("%s: cannot list it (%w): check its permissions", p.shown(path), errors.Unwrap(err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && path != p.configPath:
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				files = append(files, path)
			}
		}
		return nil
	})
	return files, err
}

func (p *Project) filesMatching(glob string) (files []string, err error) {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(glob)))
	names, err := doublestar.Glob(os.DirFS(p.abs(base)), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithNoHidden())
	if err != nil {
		return nil, fmt.Errorf("%s: there is no such file, and it is not a glob: check the path", glob)
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		files = append(files, filepath.Join(p.abs(base), name))
	}
	return files, nil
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

func (p *Project) readSource(s *source) ([]result.Run, error) {
	options := formats.Options{Layouts: p.file.Layouts(), Warn: p.warn, Recognised: func(format string) { s.format = format }}
	if s.path == "-" {
		return options.Read("standard input", p.Stdin)
	}
	if !s.named && isProjectFile(s.path) {
		return nil, notResults{fmt.Errorf("%s: by its name it is code or documentation: name it by itself if it holds results", s.path)}
	}
	file, err := openFile(p.abs(s.path), s.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	folder := filepath.Dir(p.abs(s.path))
	options.Siblings, options.Parent = watchedFolder{folder, &s.opened}, watchedFolder{filepath.Dir(folder), &s.opened}
	if !s.named && isDocument(s.path) {
		return p.readDocument(options, s.path, file)
	}
	return options.Read(s.path, file)
}

// withResults drops the files that are a part of another's results, and those that
// merely lie in a folder. A file that the user named has to be one or the other.
func (p *Project) withResults(sources []source) (kept []source, err error) {
	isPart, seen := map[string]bool{}, map[string]bool{}
	for _, s := range sources {
		for _, path := range s.opened {
			isPart[path] = isPart[path] || s.err == nil
		}
	}
	var passedOver []error
	for _, s := range sources {
		switch {
		case s.err != nil && isPart[p.abs(s.path)]:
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
		p.warn(fmt.Errorf("passed over %w", reason))
	}
	if len(passedOver) > mostShown {
		p.warn(fmt.Errorf("passed over %d more files", len(passedOver)-mostShown))
	}
	if len(kept) == 0 && len(sources) > 0 {
		return nil, errors.New("none of the files holds results: check the path")
	}
	return kept, nil
}

// stampSources asks git once for all the files, since a history may have thousands.
func (p *Project) stampSources(ctx context.Context, sources []source) error {
	var all []result.Run
	for _, s := range sources {
		if err := p.checkOneCommit(s.runs); err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		all = append(all, s.runs...)
	}
	if err := p.checkOneCommit(all); err != nil {
		return fmt.Errorf("%s and the files after it: %w", sources[0].path, err)
	}
	err := p.stamp(ctx, all)
	for i := range sources {
		sources[i].runs, all = all[:len(sources[i].runs)], all[len(sources[i].runs):]
	}
	return err
}

// checkOneCommit keeps --commit from folding a history into one commit.
func (p *Project) checkOneCommit(runs []result.Run) error {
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
