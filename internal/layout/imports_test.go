// Package layout_test holds the source tree to the rules in docs/architecture.md.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// mayImport lists the parts that each part may import. A part is a folder with all below it that is not listed itself.
var mayImport = map[string][]string{
	"warehouse/result":  {},
	"internal/native":   {},
	"warehouse/formats": {"warehouse/result"},
	"warehouse":         {"warehouse/result"},
	"baselines":         {"warehouse/result"},
	"gate/cause":        {"warehouse/result"},
	"gate":              {"warehouse/result", "baselines", "gate/cause"},
	"gate/render":       {"warehouse/result", "baselines", "gate/cause", "gate"},
	"gate/github":       {"warehouse/result", "baselines", "gate/cause", "gate", "gate/render", "internal/github"},
	"internal/github":   {"warehouse/result", "baselines", "gate/cause", "gate", "gate/render"},
	"runners":           {"warehouse/result", "warehouse/formats", "internal/native"},
	"dashboards":        {"warehouse/result", "baselines", "gate/cause", "gate", "warehouse"},
}

func partOf(pkg string) string {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if _, listed := mayImport[pkg]; listed {
			return pkg
		}
	}
	return ""
}

// imports returns what each of our packages imports outside its tests.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	root, found := os.DirFS("../.."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (base[0] == '.' || base == "testdata" || base == "node_modules"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("../..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			found[path.Dir(name)] = append(found[path.Dir(name)], imported)
		}
		return nil
	})
	if err != nil || len(found["gate"]) == 0 {
		t.Fatalf("cannot read the source tree: %v", err)
	}
	return found
}

// reach follows imports through our own packages, so that a shared one cannot hide what it brings along.
func reach(graph map[string][]string, pkg string, visit func(importer, imported string)) {
	seen := map[string]bool{}
	var follow func(string)
	follow = func(importer string) {
		for _, imported := range graph[importer] {
			if seen[imported] {
				continue
			}
			seen[imported] = true
			visit(importer, imported)
			if ours, ok := strings.CutPrefix(imported, "gatehouse/"); ok {
				follow(ours)
			}
		}
	}
	follow(pkg)
}

func TestImportsRunOneWay(t *testing.T) {
	graph := imports(t)
	for pkg := range graph {
		part := partOf(pkg)
		if part == "" {
			if !strings.HasPrefix(pkg, "cmd/") && !strings.HasPrefix(pkg, "internal/") && !strings.HasPrefix(pkg, "examples/") {
				t.Errorf("%s belongs to no part: list it in mayImport and docs/architecture.md", pkg)
			}
			continue
		}
		reach(graph, pkg, func(importer, imported string) {
			ours, ok := strings.CutPrefix(imported, "gatehouse/")
			if other := partOf(ours); ok && other != "" && other != part && !slices.Contains(mayImport[part], other) {
				t.Errorf("%s must not depend on %s, which %s imports", pkg, ours, importer)
			}
		})
	}
}

func TestJudgingIsPure(t *testing.T) {
	graph := imports(t)
	for _, pkg := range []string{"baselines", "gate", "gate/cause"} {
		reach(graph, pkg, func(importer, imported string) {
			if slices.Contains([]string{"C", "os", "net", "database"}, strings.Split(imported, "/")[0]) {
				t.Errorf("%s must not depend on %s, which %s imports", pkg, imported, importer)
			}
		})
	}
}

func TestAllCgoIsInNative(t *testing.T) {
	for pkg, imported := range imports(t) {
		if slices.Contains(imported, "C") && partOf(pkg) != "internal/native" {
			t.Errorf("%s uses cgo", pkg)
		}
	}
}
