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

	"gatehouse/internal/testkit/enginetest"
)

// mayImport lists the rooms that each room may import. Any of them may import internal and the model.
var mayImport = map[string][]string{
	"internal":   {},
	"native":     {},
	"warehouse":  {},
	"baselines":  {},
	"gate":       {"baselines"},
	"runners":    {"native", "warehouse"},
	"dashboards": {"warehouse", "baselines", "gate"},
	"cmd":        {"native", "warehouse", "baselines", "gate", "runners", "dashboards"},
	"examples":   {"warehouse", "baselines", "gate", "runners", "dashboards"},
}

const model = "warehouse/result"

func roomOf(pkg string) string {
	room, _, _ := strings.Cut(pkg, "/")
	return room
}

// imports returns what each of our packages imports outside its tests.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	root, found := os.DirFS(enginetest.InCheckout()), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (base[0] == '.' || base == "testdata" || base == "node_modules"):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), enginetest.InCheckout(name), nil, parser.ImportsOnly)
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
	for pkg, imported := range imports(t) {
		allowed, listed := mayImport[roomOf(pkg)]
		if !listed {
			t.Errorf("%s is in no room: see docs/architecture.md", pkg)
		}
		for _, name := range imported {
			ours, ok := strings.CutPrefix(name, "gatehouse/")
			if ok && !strings.HasPrefix(ours, model) && !slices.Contains(append(allowed, "internal", roomOf(pkg)), roomOf(ours)) {
				t.Errorf("%s must not import %s", pkg, ours)
			}
		}
	}
}

// Every room may import the model, so it must bring none along.
func TestTheModelImportsNoRoom(t *testing.T) {
	graph := imports(t)
	for _, pkg := range []string{model, model + "/signals"} {
		reach(graph, pkg, func(importer, imported string) {
			if ours, ok := strings.CutPrefix(imported, "gatehouse/"); ok && roomOf(ours) != "internal" && ours != model {
				t.Errorf("%s must not depend on %s, which %s imports", pkg, ours, importer)
			}
		})
	}
}

func TestJudgingIsPure(t *testing.T) {
	graph := imports(t)
	for _, pkg := range []string{"baselines", "gate", "gate/cause"} {
		reach(graph, pkg, func(importer, imported string) {
			if imported != "net/url" && slices.Contains([]string{"C", "os", "net", "database"}, roomOf(imported)) {
				t.Errorf("%s must not depend on %s, which %s imports", pkg, imported, importer)
			}
		})
	}
}

func TestAllCgoIsInNative(t *testing.T) {
	for pkg, imported := range imports(t) {
		if slices.Contains(imported, "C") && roomOf(pkg) != "native" {
			t.Errorf("%s uses cgo", pkg)
		}
	}
}
