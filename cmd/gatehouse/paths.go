package main

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/cmd/internal/writable"
)

// standardOutput is what --out takes in place of a file.
const standardOutput = "-"

// outFlag is for a command's own output, and fileFlag for a file that it writes besides.
func outFlag(usage string, check func(path string) error) *cli.StringFlag {
	return checked(valueFlag("out", usage), func(path string) error {
		if path == standardOutput {
			return nil
		}
		return check(path)
	})
}

func fileFlag(name, usage string) cli.Flag { return checked(valueFlag(name, usage), checkFile) }

func folderFlag(name, usage string) cli.Flag { return checked(valueFlag(name, usage), checkFolder) }

func checkFile(path string) error {
	if path == standardOutput {
		return errors.New("it takes a file: for standard output, give --format")
	}
	return writable.File(path)
}

func checkFolder(path string) error {
	if path == standardOutput {
		return errors.New("there are several files to write: name a folder")
	}
	return writable.Folder(path)
}

// checkVerdictFile keeps `gate --json results.json`, written for a switch, from replacing the results.
func checkVerdictFile(path string) error {
	return cmp.Or(checkFile(path), verdicts.CheckReplaceable(path))
}

// formatOf lets the path in --out choose the format, unless --format was given.
func formatOf(c *cli.Context, byExtension map[string]string, otherwise string) string {
	if out := c.String("out"); out != "" && out != standardOutput && !c.IsSet("format") {
		return cmp.Or(byExtension[strings.ToLower(filepath.Ext(out))], otherwise)
	}
	return c.String("format")
}

// writeOut writes to the file that --out names, or else to standard output.
func writeOut(c *cli.Context, p *project.Project, write func(io.Writer) error) error {
	if out := c.String("out"); out != "" && out != standardOutput {
		return p.WriteFile(out, write)
	}
	return write(c.App.Writer)
}
