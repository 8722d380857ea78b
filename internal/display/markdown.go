package display

import (
	"regexp"
	"strings"
)

// Code puts clean text in a Markdown code span, the one place where GitHub
// looks for neither markup nor mentions. A backslash does not stop a mention.
func Code(text string) string {
	if text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

const quotedPattern = "`[^`\\s]+(?: [^`\\s]+)*`[.,;:]?"

var (
	ordinaryWord = regexp.MustCompile(`^\(?[\pL\pN]+(?:[-.,/'×][\pL\pN]+)*[%+]?\)?[.,;:?!…]?$`)
	// Ordinary words that GitHub still turns into links: hosts, GH-12, commits.
	linkedWord = regexp.MustCompile(`(?i)www\.|[a-z]-\d|[0-9a-f]{7}`)
	// A command between backticks is a code span already, and counts as one word.
	quoted     = regexp.MustCompile("^" + quotedPattern + "$")
	wordOrSpan = regexp.MustCompile(quotedPattern + `(?: |$)|\S+`)
	listMarker = regexp.MustCompile(`^\d+[.)]`)
)

// Prose makes clean text inert in Markdown and keeps it readable: ordinary
// words stay as they are, and all others go into code spans.
func Prose(text string) string {
	var words, risky []string
	flush := func() {
		if len(risky) > 0 {
			words, risky = append(words, Code(strings.Join(risky, " "))), nil
		}
	}
	for i, word := range wordOrSpan.FindAllString(text, -1) {
		word = strings.TrimSpace(word)
		ordinary := ordinaryWord.MatchString(word) && !linkedWord.MatchString(word) && (i > 0 || listMarker.FindString(word) != word)
		if !ordinary && !quoted.MatchString(word) {
			risky = append(risky, word)
			continue
		}
		flush()
		words = append(words, word)
	}
	flush()
	return strings.Join(words, " ")
}

// MarkdownRow is one line of a table. Its cells are Markdown already.
func MarkdownRow(cells ...string) string {
	row := "|"
	for _, cell := range cells {
		// A pipe ends a cell even inside a code span.
		row += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return row + "\n"
}

// MarkdownHeader is the two lines that start a table.
func MarkdownHeader(columns ...string) string {
	return MarkdownRow(columns...) + strings.Repeat("|---", len(columns)) + "|\n"
}
