package traces

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"gatehouse/internal/paths"
	"gatehouse/warehouse/result/calltree"
)

// sources names source files alike on both sides, wherever each was checked out or installed.
type sources struct {
	root  string
	found map[string]source
}

type source struct {
	file    string
	library bool
}

var (
	installed = regexp.MustCompile(`^.*/(?:site-packages|dist-packages|pkg/mod|\.cargo/registry)/|^.*/lib/python[\d.]+/`)
	// PyTorch's tracer has taken the search path off, and `go build -trimpath` the folders of modules.
	wellKnown = regexp.MustCompile(`^<|^torch(?:vision|audio)?/|^triton/|^numpy/|^/usr/(?:include|lib)/|^/rustc/|@v\d`)
	goLibrary = regexp.MustCompile(`^(?:runtime|internal|testing|sort|slices|maps|sync|syscall|reflect|strings|strconv|bytes|bufio|fmt|io|os|math|time|unicode|` +
		`regexp|encoding|compress|container|context|crypto|hash|net|text|path|errors|iter|cmp|log|database|html|image|archive|unique|weak)[./]`)
)

// frame is a function or a line in a file, which may be empty.
func (s *sources) frame(kind calltree.Kind, function, file string, line int) calltree.Frame {
	found, known := s.found[file]
	if !known && file != "" {
		if s.found == nil {
			s.found = map[string]source{}
		}
		found = s.find(file)
		s.found[file] = found
	}
	ofGo := strings.HasSuffix(file, ".go") || strings.HasSuffix(file, ".s")
	return calltree.Frame{Kind: kind, Name: function, File: found.file, Line: line, Library: found.library || ofGo && goLibrary.MatchString(function)}
}

func (s *sources) find(file string) source {
	if within := installed.ReplaceAllString(file, ""); within != file || wellKnown.MatchString(file) {
		return source{within, true}
	}
	file = path.Clean(file)
	switch {
	case s.root == "":
	case path.IsAbs(file):
		resolved, _ := filepath.EvalSymlinks(s.root)
		for _, root := range []string{s.root, resolved} {
			if within, inside := paths.Within(root, file); inside {
				return source{file: within}
			}
		}
		return source{file, true}
	case path.Ext(file) == ".go":
		// Under -trimpath a file is named by its package's import path.
		for rest, more := file, true; more; _, rest, more = strings.Cut(rest, "/") {
			if _, err := os.Stat(filepath.Join(s.root, rest)); err == nil && !goRuntime(file) {
				return source{file: rest}
			}
		}
	}
	return source{file: file}
}

// goRuntime keeps sort/sort.go from being taken for the project's own sort.go.
func goRuntime(file string) bool { return strings.Contains(file, "/") && goLibrary.MatchString(file) }
