package table

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// WithTabs rewrites the tables that programs print for people, in boxes or in aligned columns, with tabs between
// their cells. Every line keeps its number.
func WithTabs(content string) string {
	lines := strings.Split(content, "\n")
	for at, lastEnd := 0, 0; at < min(len(lines), lastEnd+maxLinesAboveHeader); {
		count := unbox(lines[at:])
		if count == 0 {
			count = unalign(lines[at:])
		}
		if at += max(count, 1); count > 0 {
			lastEnd = at
		}
	}
	return strings.Join(lines, "\n")
}

var (
	boxBar = regexp.MustCompile(`[│┃║]`)
	// A cell's words are one space apart.
	spacedCell, word = regexp.MustCompile(`\S+(?: \S+)*`), regexp.MustCompile(`\S+`)
)

// isDrawnRule accepts a line of dashes or of a box's edges.
func isDrawnRule(line string) bool {
	return strings.ContainsAny(line, "-=─━═") && strings.TrimLeftFunc(line, func(r rune) bool { return strings.ContainsRune(" -=+", r) || '─' <= r && r <= '╿' }) == ""
}

// unbox rewrites the box that the lines start with, and returns how many lines it has.
func unbox(lines []string) (count int) {
	var row []string
	rowAt, rows := 0, 0
	for ; count < len(lines); count++ {
		line := strings.TrimSpace(lines[count])
		if isDrawnRule(line) && !strings.ContainsAny(line, "-=") {
			lines[count], row = "", nil
			continue
		}
		if first, _ := utf8.DecodeRuneInString(line); !strings.ContainsRune("│┃║", first) {
			break
		}
		cells := boxBar.Split(line, -1)[1:]
		cells = cells[:len(cells)-1] // what follows the last bar is nothing, or a cell that was cut off
		filled := trim(cells, '\t')
		// A long heading or name goes on in the next line.
		if wraps := len(cells) == len(row) && (filled == 1 || rows == 1 && !slices.ContainsFunc(cells, IsFigure)); wraps {
			for i := range row {
				row[i] = strings.TrimSpace(row[i] + " " + cells[i])
			}
		} else {
			row, rowAt, rows = cells, count, rows+1
		}
		lines[count] = ""
		lines[rowAt] = strings.Join(row, "\t")
	}
	return count
}

// span is where a cell stands in its line, in characters.
type span struct {
	text     string
	from, to int
}

func spansOf(line string, cell *regexp.Regexp) (spans []span) {
	for _, at := range cell.FindAllStringIndex(line, maxColumns) {
		from := utf8.RuneCountInString(line[:at[0]])
		spans = append(spans, span{line[at[0]:at[1]], from, from + utf8.RuneCountInString(line[at[0]:at[1]])})
	}
	return spans
}

func textsOf(spans []span) (texts []string) {
	for _, s := range spans {
		texts = append(texts, s.text)
	}
	return texts
}

// unalign rewrites the aligned table that the lines start with, and returns how many lines it has.
func unalign(lines []string) (count int) {
	const longestLine = 4000
	if len(lines) < 2 || !strings.Contains(lines[0], "  ") || len(lines[0]) > longestLine || strings.ContainsAny(lines[0], "\t|") || isDrawnRule(lines[0]) {
		return 0
	}
	var rule []span
	if count = 1; isDrawnRule(lines[1]) && len(lines) > 2 {
		rule, count = spansOf(lines[1], word), 2
	}
	header, first := alignedHeader(lines[0], lines[count], rule), count
	if header == nil {
		return 0
	}
	for ; count < len(lines) && len(lines[count]) <= longestLine && !isDrawnRule(lines[count]); count++ {
		cells := alignedRow(lines[count], header, len(rule) == len(header))
		if cells == nil {
			break
		}
		lines[count] = strings.Join(cells, "\t")
	}
	if count == first {
		return 0
	}
	if lines[0] = strings.Join(textsOf(header), "\t"); rule != nil {
		lines[1] = ""
	}
	return count
}

// alignedHeader splits a header so that it has as many cells as its first row, or returns nil.
// Where the rule below has a stretch for each column, the cells are as wide as those.
func alignedHeader(line, row string, rule []span) []span {
	for _, cell := range []*regexp.Regexp{spacedCell, word} {
		header := spansOf(line, cell)
		if len(header) < 2 || slices.ContainsFunc(textsOf(header), IsNumber) {
			return nil
		}
		if len(rule) == len(header) {
			for i := range header {
				header[i].from, header[i].to = rule[i].from, rule[i].to
			}
			return header
		}
		for _, cells := range [][]span{spansOf(row, spacedCell), spansOf(row, word)} {
			switch {
			case !slices.ContainsFunc(textsOf(cells), IsFigure):
			case len(cells) == len(header):
				return header
			case len(cells) == len(header)+1 && cells[0].text == "0" && cells[0].to < header[0].from: // pandas numbers its rows
				return slices.Insert(header, 0, span{to: cells[0].to})
			}
		}
	}
	return nil
}

// alignedRow returns a line's cells, or nil if it is no row. Where some are empty, the others go by their place.
func alignedRow(line string, header []span, ruled bool) []string {
	cells := spansOf(line, spacedCell)
	if words := spansOf(line, word); !ruled && len(cells) != len(header) && len(words) == len(header) && fillsColumns(words, header) {
		cells = words
	}
	if len(cells) < 2 {
		return nil
	} else if !ruled && len(cells) >= len(header) {
		return textsOf(cells)
	}
	row := make([]string, len(header))
	for _, cell := range cells {
		at := columnOf(cell, header)
		row[at] = strings.TrimSpace(row[at] + " " + cell.text)
	}
	return row
}

// fillsColumns tells a row whose cells are one space apart from one with a gap and a cell of two words.
func fillsColumns(words, header []span) bool {
	for i, word := range words {
		if columnOf(word, header) != i {
			return false
		}
	}
	return true
}

// columnOf returns the heading that a cell overlaps most, or else is nearest to.
func columnOf(cell span, header []span) (best int) {
	overlap := func(title span) int { return min(cell.to, title.to) - max(cell.from, title.from) }
	for i, title := range header {
		if overlap(title) > overlap(header[best]) {
			best = i
		}
	}
	return best
}
