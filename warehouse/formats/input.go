package formats

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/text"
)

// input is one file, and the views of it that formats share. Each view is made
// once, when it is first asked for, and keeps every line at its number.
type input struct {
	name    string
	content string // UTF-8, with plain newlines and no colours
	options Options
	layout  Import
	warn    func(error)
	// replacedModel is the model that the file names, where the user gave another name.
	replacedModel string
	// log is the content without what CI systems and job launchers put before each line.
	log func() string
	// json is the values in the log, as jsontree.Find returns them.
	json  func() ([]jsontree.Value, error)
	pairs func() *bytePairs
}

func newInput(name, content string, options Options) *input {
	in := &input{name: name, content: content, options: options, layout: layoutFor(name, options.Imports)}
	in.options.Benchmark = cmp.Or(in.layout.Benchmark, options.Benchmark)
	in.warn = func(warning error) {
		if options.Warn != nil {
			options.Warn(text.InFile(name, warning))
		}
	}
	in.pairs = sync.OnceValue(func() *bytePairs { return pairsIn(in.content) })
	in.log = sync.OnceValue(func() string { return text.WithoutLogPrefixes(content) })
	in.json = sync.OnceValues(func() ([]jsontree.Value, error) { return jsontree.Find(text.WithoutChatter(in.log())) })
	return in
}

// has reports whether the content holds any of the markers. It is the cheap
// test that should come before a regular expression.
func (in *input) has(markers ...string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool { return in.pairs().allow(marker) && strings.Contains(in.content, marker) })
}

// bytePairs says which bytes follow each other in a text, which spares a search for most of what it lacks.
type bytePairs [256][256]bool

func pairsIn(content string) *bytePairs {
	var pairs bytePairs
	for i := 1; i < len(content); i++ {
		pairs[content[i-1]][content[i]] = true
	}
	return &pairs
}

func (p *bytePairs) allow(marker string) bool {
	for i := 1; i < len(marker); i++ {
		if !p[marker[i-1]][marker[i]] {
			return false
		}
	}
	return true
}

// hasRecord reports whether is accepts one of the file's records: its JSON
// objects, and the objects in its JSON lists.
func (in *input) hasRecord(is func(jsontree.Value) bool) bool {
	found, _ := in.records(is)
	return len(found) > 0
}

// records returns the records that is accepts. With an error, they go as far as
// the file does, so a format can tell which benchmark was cut off.
func (in *input) records(is func(jsontree.Value) bool) (found []jsontree.Value, err error) {
	values, err := in.json()
	for _, value := range values {
		candidates := value.Items()
		if value.Kind() == jsontree.Object {
			candidates = []jsontree.Value{value}
		}
		for _, record := range candidates {
			if record.Kind() == jsontree.Object && is(record) {
				found = append(found, record)
			}
		}
	}
	return found, err
}

// table returns the first table whose header isHeader accepts, or nil.
func (in *input) table(isHeader func(columns []string) bool) *table.Table {
	return table.Find(in.content, isHeader)
}

// sibling returns the text of a file that this one refers to, by a path from its
// own folder. The error wraps fs.ErrNotExist if the file cannot be had.
func (in *input) sibling(path string) (string, error) { return readFrom(in.options.Siblings, path) }

func readFrom(folder fs.FS, path string) (string, error) {
	if folder == nil || !filepath.IsLocal(path) {
		return "", fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	file, err := folder.Open(filepath.ToSlash(filepath.Clean(path)))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := checkSize(file); err != nil {
		return "", text.InFile(path, err)
	}
	content, err := text.Read(file, MaxFileBytes)
	if err != nil {
		return "", text.InFile(path, err)
	}
	return content, nil
}

// hasFolded is has for a title whose capitals may have been changed.
func (in *input) hasFolded(title string) bool {
	return in.has(title, strings.ToLower(title), strings.ToUpper(title))
}
