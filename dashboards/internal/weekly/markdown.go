package weekly

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

// firstRows is how many rows of a table are in sight. The others are behind a fold.
const firstRows = 10

// Markdown lays a report out within so many bytes, a few thousand at least. A
// table that is too long ends with a count of the rows left out.
func (r Report) Markdown(limit int) string {
	var out strings.Builder
	mark := map[render.Tone]string{render.Good: "✅", render.Bad: "❌", render.Caution: "⚠️", render.NoBaseline: "ℹ️"}[r.Tone]
	fmt.Fprintf(&out, "## %s\n\n%s %s\n\n%s\n\n", r.Title, mark, strings.TrimSpace("**"+r.Answer+".** "+r.Detail), r.Activity)
	// What is empty is said once: the week's slowdowns in words, and the rest by the headline and the figures.
	r.Sections = slices.DeleteFunc(slices.Clone(r.Sections), func(s Section) bool { return len(s.Rows) == 0 && !s.hasNews })
	for i, h := range r.Highlights {
		if i > 0 && len(h.Items) == 0 {
			continue
		}
		if text := h.markdown(); out.Len()+len(text) <= limit/3 {
			out.WriteString(text)
		}
	}
	var names, figures []string
	for _, tile := range r.Tiles {
		names, figures = append(names, tile.Name), append(figures, "**"+tile.Figure+"**")
	}
	out.WriteString(display.MarkdownHeader(names...) + display.MarkdownRow(figures...))

	// The short sections leave their share of the room to the long ones.
	whole, room := make([]string, len(r.Sections)), limit-out.Len()
	long := len(r.Sections)
	for i, s := range r.Sections {
		if text := s.markdown(math.MaxInt); len(text) <= (limit-out.Len())/len(r.Sections) {
			whole[i], room, long = text, room-len(text), long-1
		}
	}
	for i, s := range r.Sections {
		if whole[i] == "" {
			whole[i] = s.markdown(room / long)
			room, long = room-len(whole[i]), long-1
		}
		out.WriteString(whole[i])
	}
	return out.String()
}

func (h Highlight) markdown() string {
	if len(h.Items) == 0 {
		return "**" + h.Title + ":** " + h.Empty + "\n\n"
	}
	text := strings.TrimSuffix("**"+h.Title+"**, "+h.More, ", ") + "\n\n"
	for _, item := range h.Items {
		parts := []string{strings.TrimSpace(item.Size.line() + " " + item.Name.line() + " " + item.Name.Note)}
		for _, fact := range item.Facts {
			parts = append(parts, fact.line())
		}
		text += "- " + strings.Join(parts, render.Separator) + "\n"
	}
	return text + "\n"
}

func (s Section) markdown(room int) string {
	const roomForTheEnd = 400
	text := "\n### " + s.Title + "\n\n"
	if len(s.Rows) == 0 {
		return text + s.Empty + "\n"
	}
	var rows []string
	room -= len(text) + 2*len(display.MarkdownHeader(s.Columns...)) + len(s.Note) + roomForTheEnd
	for _, row := range s.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cell.markdown()
		}
		if room -= len(display.MarkdownRow(cells...)); room < 0 {
			break
		}
		rows = append(rows, display.MarkdownRow(cells...))
	}
	text += display.MarkdownHeader(s.Columns...) + strings.Join(rows[:min(len(rows), firstRows)], "")
	if len(rows) > firstRows {
		text += fmt.Sprintf("\n<details><summary>%s more</summary>\n\n%s%s\n</details>\n",
			display.Number(len(rows)-firstRows), display.MarkdownHeader(s.Columns...), strings.Join(rows[firstRows:], ""))
	}
	if left := len(s.Rows) - len(rows); left > 0 {
		text += "\n… and " + display.Number(left) + " more, in `gatehouse report weekly --html FILE`.\n"
	}
	return text + "\n<sub>" + s.Note + "</sub>\n"
}

var plainFigures = regexp.MustCompile(`^([-+.e\d]+( [\pL/%]+)?( → |$)){2}$`)

// line leaves out the note and the aside.
func (c Cell) line() string {
	text := c.Text
	switch {
	case c.Kind == Name, c.Kind == Figures && !plainFigures.MatchString(text):
		text = display.Code(text)
	case c.Kind == Words:
		text = display.Prose(text)
	}
	if c.Link != "" {
		text = "[" + text + "](" + c.Link + ")"
	}
	if c.Tone == render.Bad {
		text = "**" + text + "**"
	}
	return text
}

func (c Cell) markdown() string {
	text := c.line()
	if c.Note != "" {
		text += "<br><sub>" + c.Note + "</sub>"
	}
	if c.Aside != "" {
		text += "<br><sub>" + display.Code(c.Aside) + "</sub>"
	}
	return cmp.Or(text, display.Sparkline(oneEachWeek(c.Trend)))
}

// oneEachWeek ends with the last day's height. It is empty for a week or less.
func oneEachWeek(daily []float64) (weekly []float64) {
	for i := (len(daily) - 1) % 7; len(daily) > 7 && i < len(daily); i += 7 {
		weekly = append(weekly, daily[i])
	}
	return weekly
}
