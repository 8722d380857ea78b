package render_test

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the flag is rapid's own, and can still be given
}

func TestMarkdownKeepsTheWorstRowsAndCountsTheRest(t *testing.T) {
	v := gatetest.Large(10_000, gate.Regressed)
	for i := range 5000 {
		v.Notes = append(v.Notes, gate.Note{Text: fmt.Sprintf("Note %d.", i)})
	}
	got := render.Markdown(v, render.MarkdownOptions{MaxBytes: 65535})
	rows := regexp.MustCompile(`(?m)^\| \*\*.*kernel(\d+).* \|$`).FindAllStringSubmatch(got, -1)
	if len(got) > 65535 || len(rows) < 300 {
		t.Fatalf("%d rows in %d bytes", len(rows), len(got))
	}
	for i, row := range rows {
		if want := fmt.Sprintf("%05d", 9999-i); row[1] != want {
			t.Fatalf("row %d is kernel %s, want %s", i, row[1], want)
		}
	}
	if want := "and " + display.Number(10_000-len(rows)) + " more series"; !strings.Contains(got, want) {
		t.Errorf("%q is missing", want)
	}
}

func TestMarkdownFitsAnyLimit(t *testing.T) {
	v := gatetest.Regression()
	whole := render.Markdown(v, render.MarkdownOptions{})
	for limit := 1; limit < len(whole)+100; limit += 7 {
		got := render.Markdown(v, render.MarkdownOptions{MaxBytes: limit})
		if got == "" || len(got) > limit || !utf8.ValidString(got) || strings.Count(got, "<details>") != strings.Count(got, "</details>") {
			t.Fatalf("at %d bytes:\n%s", limit, got)
		}
		for line := range strings.Lines(got) {
			if strings.HasPrefix(line, "|") && !strings.Contains(whole, "\n"+line) {
				t.Fatalf("at %d bytes a row was cut: %s", limit, line)
			}
		}
	}
}

var hostileText = rapid.Custom(func(t *rapid.T) string {
	pieces := append(strings.Fields(gatetest.Hostile), " ", " ", "\n", "\r", "\x1b]0;", "\u009b", "\u2028", "\xff", ":", "::", "#", "##", "[", "`", `\`, "a", "1.", "(", "_", "~", "&lt;")
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "")
})

func TestUsersTextCannotCommandATerminal(t *testing.T) {
	command := regexp.MustCompile(`(?m)^\s*::|##\[`)
	rapid.Check(t, func(t *rapid.T) {
		v := gatetest.Quoting(hostileText.Draw(t, "text"))
		width := rapid.IntRange(24, 200).Draw(t, "width")
		text, headline := textOf(v, render.TextOptions{Width: width}), render.Headline(v)
		for _, out := range []string{text, textOf(v, render.TextOptions{All: true}), headline, render.Markdown(v, render.MarkdownOptions{})} {
			if command.MatchString(out) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) && r != '\ufe0f' }) {
				t.Fatalf("got through: %q", out)
			}
		}
		if strings.Contains(headline, "\n") {
			t.Fatalf("not one line: %q", headline)
		}
		for line := range strings.SplitSeq(text, "\n") {
			if utf8.RuneCountInString(line) > width {
				t.Fatalf("wider than %d: %q", width, line)
			}
		}
	})
}

// outsideCode drops a line's code spans by the rule of CommonMark: a run of
// backticks is closed by the next run of the same length.
func outsideCode(line string) string {
	runs := regexp.MustCompile("`+").FindAllStringIndex(line, -1)
	for _, run := range runs[min(1, len(runs)):] {
		if run[1]-run[0] == runs[0][1]-runs[0][0] {
			return line[:runs[0][0]] + outsideCode(line[run[1]:])
		}
	}
	return line
}

func TestUsersTextIsInertInMarkdown(t *testing.T) {
	ours := regexp.MustCompile(`^### |</?(details|summary|sub|br)>|\*\*(failed|high|unknown|Note:|Likely cause:)\*\*`)
	active := regexp.MustCompile("[<>@#*_~`$&\\[\\]\\\\]|www\\.|://|GH-\\d|:\\w+:")
	rapid.Check(t, func(t *rapid.T) {
		for line := range strings.Lines(render.Markdown(gatetest.Quoting(hostileText.Draw(t, "text")), render.MarkdownOptions{})) {
			if found := active.FindString(ours.ReplaceAllString(outsideCode(line), "")); found != "" {
				t.Fatalf("%q is outside code in: %s", found, line)
			}
			if borders := strings.Count(line, "|") - strings.Count(line, `\|`); strings.HasPrefix(line, "|") && borders != 7 {
				t.Fatalf("%d cell borders in: %s", borders, line)
			}
		}
	})
}
