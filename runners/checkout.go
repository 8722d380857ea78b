package runners

import (
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/internal/paths"
)

// searchPaths are the variables that list where code is found.
var searchPaths = []string{"PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
	"PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "NODE_PATH", "CLASSPATH", "JULIA_LOAD_PATH", "PERL5LIB", "RUBYLIB"}

//go:embed checkout_imports.py
var importHook string

// hookFolder is made at the root of a temporary checkout, and goes with it.
const hookFolder = ".gatehouse-imports"

// checkouts are the roots of the user's own checkout, and of the temporary one of another commit. Neither has a symlink in it.
type checkouts struct{ workspace, temporary string }

// checkouts reports false where the suite is measured in the workspace itself.
func (t task) checkouts() (_ checkouts, differ bool) {
	if t.Workspace == "" {
		return checkouts{}, false
	}
	given := checkouts{paths.Resolved(t.Workspace), paths.Resolved(t.Dir)}
	if given.workspace == given.temporary {
		return checkouts{}, false
	}
	// Both may be the same subfolder of their repository.
	for c := given; ; c = (checkouts{filepath.Dir(c.workspace), filepath.Dir(c.temporary)}) {
		if paths.Exists(filepath.Join(c.temporary, ".git")) {
			return c, true
		}
		if filepath.Base(c.workspace) != filepath.Base(c.temporary) {
			return given, true
		}
	}
}

// preferOwnCode makes a suite in a temporary checkout run that checkout's code, and find in the workspace only what it lacks.
func (t task) preferOwnCode(variables map[string]string) {
	c, differ := t.checkouts()
	if !differ {
		return
	}
	for _, name := range searchPaths {
		if variables[name] == "" {
			continue
		}
		var entries []string
		for _, entry := range filepath.SplitList(variables[name]) {
			own := paths.Resolved(t.inDir(entry))
			if twin, found := c.inTemporary(own); found {
				entries = append(entries, twin) // even if it is missing, since a setup may build it
			}
			entries = append(entries, entry)
			if twin, found := c.inWorkspace(own); found && !paths.Exists(own) {
				entries = append(entries, twin)
			}
		}
		variables[name] = strings.Join(entries, string(filepath.ListSeparator))
	}
	hook := filepath.Join(c.temporary, hookFolder)
	if err := c.writeImportHook(hook); err != nil {
		t.logf("warning: Python may import the code in %s, and not this commit's: %v", c.workspace, err)
		return
	}
	variables["PYTHONPATH"] = strings.Join(append([]string{hook}, filepath.SplitList(variables["PYTHONPATH"])...), string(filepath.ListSeparator))
}

// orInWorkspace returns the workspace's file in place of one that a temporary checkout lacks, such as an untracked venv's Python.
func (t task) orInWorkspace(path string) string {
	if c, differ := t.checkouts(); differ && filepath.IsAbs(path) && !paths.Exists(path) {
		if twin, found := c.inWorkspace(paths.Resolved(path)); found && paths.Exists(twin) {
			return twin
		}
	}
	return path
}

// inTemporary returns the twin of a path in the workspace, which may hold the temporary checkout too.
func (c checkouts) inTemporary(path string) (twin string, found bool) {
	if _, already := c.inWorkspace(path); already {
		return "", false
	}
	return moved(path, c.workspace, c.temporary)
}

// inWorkspace returns the twin of a path in the temporary checkout.
func (c checkouts) inWorkspace(path string) (twin string, found bool) {
	return moved(path, c.temporary, c.workspace)
}

func moved(path, from, to string) (string, bool) {
	relative, inside := paths.Within(from, path)
	return filepath.Join(to, relative), inside
}

// writeImportHook writes the hook, and beside it the two roots and the modules that only the workspace's commit has.
func (c checkouts) writeImportHook(folder string) error {
	hook := filepath.Join(folder, "sitecustomize.py")
	if paths.Exists(hook) {
		return nil
	}
	list := exec.Command("git", "ls-files", "-z", "--recurse-submodules", "--", "*.py")
	list.Dir = c.workspace
	tracked, _ := list.Output() // without git, all that the checkout lacks passes for untracked
	added := slices.DeleteFunc(strings.Split(string(tracked), "\x00"), func(name string) bool { return paths.Exists(filepath.Join(c.temporary, name)) })
	err := errors.Join(os.MkdirAll(folder, 0o777),
		os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o666),
		os.WriteFile(filepath.Join(folder, "paths"), []byte(strings.Join(append([]string{c.workspace, c.temporary}, added...), "\x00")), 0o666))
	if err != nil {
		return err
	}
	return os.WriteFile(hook, []byte(importHook), 0o666)
}
