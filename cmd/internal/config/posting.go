package config

import (
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"gatehouse/gate"
	"gatehouse/runners/strictyaml"
)

// Comment says when a pull request gets a comment.
type Comment string

// OnProblems starts no comment while all is well.
const OnProblems Comment = "problems"

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Comment) UnmarshalText(text []byte) error {
	if *c = Comment(strictyaml.Word(text)); *c != OnProblems && *c != "always" {
		return fmt.Errorf("%q is not a choice: use always or problems", text)
	}
	return nil
}

// Source is written "FILE:LINE", or "FILE" for its first line.
type Source gate.Source

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Source) UnmarshalText(text []byte) error {
	file, number, numbered := strings.Cut(strings.TrimSpace(string(text)), ":")
	line, err := strconv.Atoi(number)
	if numbered && (err != nil || line < 1) || !filepath.IsLocal(file) {
		return fmt.Errorf("%q is not a line in the repository: write it like bench/train.py:42", text)
	}
	*s = Source{Path: path.Clean(file), Line: max(line, 1)}
	return nil
}
