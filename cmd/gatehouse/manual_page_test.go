package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const checkout = "../.."

// manualPage is README.md or a page in docs.
type manualPage struct {
	path   string // from the root of the checkout
	prose  []passage
	blocks []passage
}

// passage is a line of prose, a fenced block, or one command of a block.
type passage struct {
	path     string
	line     int
	language string
	text     string
}

func (p passage) place() string { return fmt.Sprintf("%s:%d", p.path, p.line) }

func (p manualPage) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

func readManual(t *testing.T) (pages []manualPage) {
	files, err := os.ReadDir(filepath.Join(checkout, "docs"))
	if err != nil {
		t.Fatal(err)
	}
	pages = append(pages, readManualPage(t, "README.md"))
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".md" {
			pages = append(pages, readManualPage(t, "docs/"+file.Name()))
		}
	}
	return pages
}

func readManualPage(t *testing.T, path string) manualPage {
	content, err := os.ReadFile(filepath.Join(checkout, path))
	if err != nil {
		t.Fatal(err)
	}
	page := manualPage{path: path}
	var open *passage
	var indent string // of a block in a list
	for i, line := range slices.Collect(strings.Lines(string(content))) {
		switch language, fence := strings.CutPrefix(strings.TrimSpace(line), "```"); {
		case fence && open == nil:
			open = &passage{path: path, line: i + 2, language: language}
			indent, _, _ = strings.Cut(line, "`")
		case fence:
			page.blocks, open = append(page.blocks, *open), nil
		case open != nil:
			open.text += strings.TrimPrefix(line, indent)
		default:
			page.prose = append(page.prose, passage{path: path, line: i + 1, text: line})
		}
	}
	if open != nil {
		t.Fatalf("%s: the block has no end", open.place())
	}
	return page
}

// steps lists what a reader would run: each command of the sh blocks, and each sql block.
func (p manualPage) steps() (steps []passage) {
	for _, block := range p.blocks {
		switch block.language {
		case "sql":
			steps = append(steps, block)
		case "sh":
			steps = append(steps, block.commands()...)
		}
	}
	return steps
}

var notACommand = regexp.MustCompile(`^\s*(#.*)?\n$`)

// commands splits a block where bash finds a command complete.
func (p passage) commands() (commands []passage) {
	next := passage{path: p.path, language: p.language}
	for i, line := range slices.Collect(strings.Lines(p.text)) {
		if next.text == "" {
			if next.line = p.line + i; notACommand.MatchString(line) {
				continue
			}
		}
		next.text += line
		if complaint, err := exec.Command("bash", "-n", "-c", next.text).CombinedOutput(); err == nil && len(complaint) == 0 && !strings.HasSuffix(line, "\\\n") {
			commands, next.text = append(commands, next), ""
		}
	}
	if next.text != "" { // running it shows what is wrong
		commands = append(commands, next)
	}
	return commands
}
