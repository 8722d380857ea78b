package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
)

// standardOutput is what --out takes in place of a file.
const standardOutput = "-"

// outFlag is for a command's own output, and pageFlag for a page that it writes besides.
func outFlag(usage string, check func(path string) error) *cli.StringFlag {
	return checked(valueFlag("out", usage), func(path string) error {
		if path == standardOutput {
			return nil
		}
		return check(path)
	})
}

func pageFlag(usage string) cli.Flag { return checked(valueFlag("html", usage), fileOf("html")) }

func folderFlag(name, usage string) cli.Flag { return checked(valueFlag(name, usage), checkFolder) }

// fileOf checks the path of a file that is written in this format.
func fileOf(format string) func(path string) error {
	return func(path string) error {
		if path == standardOutput {
			return errors.New("it takes a file: for standard output, give --format")
		}
		return cmp.Or(checkExtension(path, format), project.CheckFile(path))
	}
}

// extensions are those by which people and programs tell a file's format. Each format's usual one is first.
var extensions = map[string][]string{
	"html": {".html", ".htm"}, "markdown": {".md", ".markdown"}, "json": {".json"}, "csv": {".csv"}, "wide": {".csv"},
	"parquet": {".parquet"}, "prometheus": {".prom"},
	"never written": {".pdf", ".png", ".jpg", ".jpeg", ".svg", ".doc", ".docx", ".ppt", ".pptx", ".xls", ".xlsx", ".ods",
		".tsv", ".jsonl", ".xml", ".yaml", ".yml", ".zip", ".gz", ".duckdb"},
}

// checkExtension refuses a name that promises another format than the one written.
func checkExtension(path, format string) error {
	extension := filepath.Ext(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() || slices.Contains(extensions[format], strings.ToLower(extension)) {
		return nil
	}
	for _, others := range extensions {
		if slices.Contains(others, strings.ToLower(extension)) {
			return fmt.Errorf("the output's format is %s, which is not what a %s file holds: name it %s", format, extension, strings.TrimSuffix(path, extension)+extensions[format][0])
		}
	}
	return nil
}

func checkFolder(path string) error {
	if path == standardOutput {
		return errors.New("there are several files to write: name a folder")
	}
	return project.CheckFolder(path)
}

// checkSettingsFile is for a file that was named, since none is needed otherwise.
func checkSettingsFile(path string) error {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s: there is no such file: give its path from this folder, or leave it out to use gatehouse.yaml, which `gatehouse init` writes", path)
	}
	return nil
}

// checkVerdictFile keeps `gate --json results.json`, written for a switch, from replacing the results.
func checkVerdictFile(path string) error {
	return cmp.Or(verdicts.CheckReplaceable(path), fileOf("json")(path))
}

// formatOf lets the path in --out choose the format, unless --format was given.
func formatOf(c *cli.Context, byExtension map[string]string, otherwise string) (string, error) {
	out, format := c.String("out"), c.String("format")
	if out != "" && out != standardOutput && !c.IsSet("format") {
		format = cmp.Or(byExtension[strings.ToLower(filepath.Ext(out))], otherwise)
	}
	if err := checkExtension(out, format); err != nil {
		return "", usageError(c, "--out: %w, or choose another --format", err)
	}
	return format, nil
}

// writeOut writes to the file that --out names, or else to standard output.
func writeOut(c *cli.Context, write func(io.Writer) error) error {
	if out := c.String("out"); out != "" && out != standardOutput {
		return folderOf(c).WriteFile(out, write)
	}
	return write(c.App.Writer)
}
