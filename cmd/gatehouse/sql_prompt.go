package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/term"
)

const promptHelp = `End a statement with ";". "SHOW TABLES;" lists the views, and "DESCRIBE results;" a view's columns.
Ctrl-D leaves. The warehouse is free for others between statements.`

// A semicolon ends a statement unless it is in quotes or a comment. An
// unfinished one of those runs to the end of the text.
var sqlToken = regexp.MustCompile(`(?s)'[^']*(?:'|$)|"[^"]*(?:"|$)|--[^\n]*|/\*.*?(?:\*/|$)|\$\$.*?(?:\$\$|$)|;`)

// splitStatements returns the statements that have ended, and the text after the last.
func splitStatements(text string) (statements []string, rest string) {
	start := 0
	for _, span := range sqlToken.FindAllStringIndex(text, -1) {
		if text[span[0]] == ';' {
			statements, start = append(statements, text[start:span[0]]), span[1]
		}
	}
	return slices.DeleteFunc(statements, isBlankSQL), text[start:]
}

func isBlankSQL(text string) bool {
	return strings.TrimSpace(sqlToken.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '-' || found[0] == '/' {
			return ""
		}
		return found
	})) == ""
}

// runStatements calls execute for each statement. At a terminal it has line editing and
// history, and goes on after an error; from a pipe it stops at the first.
func runStatements(in io.Reader, messages io.Writer, execute func(statement string) error) error {
	next, interactive := lineReader(in, messages)
	if interactive {
		fmt.Fprintln(messages, promptHelp)
	}
	pending := ""
	for {
		line, err := next(!isBlankSQL(pending))
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		switch command := strings.TrimSuffix(strings.TrimSpace(line), ";"); {
		case !isBlankSQL(pending):
		case slices.Contains([]string{".quit", ".exit", `\q`, "quit", "exit"}, command):
			return nil
		case command == ".help" || command == "help":
			fmt.Fprintln(messages, promptHelp)
			continue
		case command == ".tables":
			line = "SHOW TABLES;"
		}
		var statements []string
		statements, pending = splitStatements(pending + line + "\n")
		if err != nil && !interactive && !isBlankSQL(pending) {
			statements = append(statements, pending)
		}
		for _, statement := range statements {
			if failure := execute(statement); failure != nil && !interactive {
				return failure
			} else if failure != nil {
				fmt.Fprintln(messages, failure)
			}
		}
		if err != nil {
			return nil //nolint:nilerr // the end of the input
		}
	}
}

func lineReader(in io.Reader, echo io.Writer) (next func(continued bool) (string, error), interactive bool) {
	file, ok := in.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		reader := bufio.NewReader(in)
		return func(bool) (string, error) {
			line, err := reader.ReadString('\n')
			return strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff"), err
		}, false
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, echo}, "")
	return func(continued bool) (string, error) {
		// Raw only while a line is typed, so that Ctrl-C can stop a long query.
		before, err := term.MakeRaw(int(file.Fd()))
		if err != nil {
			return "", err
		}
		defer term.Restore(int(file.Fd()), before) //nolint:errcheck // nothing more could be done
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			_ = editor.SetSize(width, height)
		}
		editor.SetPrompt(map[bool]string{false: "gatehouse> ", true: "       ... "}[continued])
		return editor.ReadLine()
	}, true
}
