package render

import (
	"math"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/summary"
)

// MarkdownOptions suit the Markdown to where it is posted.
type MarkdownOptions struct {
	// MaxBytes bounds the result; 0 is no limit. Whole rows are left out,
	// mildest first, and counted.
	MaxBytes  int
	ReportURL string // linked as the full report, if it is an http or https URL
}

// Markdown returns the verdict in GitHub's Markdown.
func Markdown(v *gate.Verdict, o MarkdownOptions) string {
	s := summary.Of(v)
	room := budget(o.MaxBytes)
	if room <= 0 {
		room = math.MaxInt
	}

	// Parts take their room in order of importance, not in the order shown.
	answer, tone := s.Answer()
	head := room.take("### " + toneEmoji(tone) + " " + answer + "\n")
	if head == "" {
		return strings.ToValidUTF8(answer[:min(len(answer), o.MaxBytes)], "")
	}
	head += room.take(paragraph(strings.Join(s.Context(prose), summary.Separator)))
	counts := room.take(paragraph(strings.Join(append(s.Counts(), reportLink(o.ReportURL)...), summary.Separator)))
	causes := remarks(s.Causes(prose), &room)
	notes := remarks(s.Notes(prose), &room)
	pressing := s.Rows(summary.Pressing)
	rows := table(s, pressing, &room)

	var folded []summary.Row
	if singles := s.Unfolded(summary.Pressing); len(singles) > len(pressing) {
		folded = singles
	}
	rest := details(s, "Each of the "+summary.Number(len(folded))+" series above", folded, &room)
	for _, status := range []gate.Status{gate.Missing, gate.Unstable, gate.Improved, gate.New} {
		singles := s.Unfolded(aside(status))
		rest += details(s, summary.Number(len(singles))+" "+string(status), singles, &room)
	}
	return head + rows + causes + counts + notes + rest
}

// budget is the number of bytes left.
type budget int

// take returns part if there is room for all of it, and else nothing.
func (b *budget) take(part string) string {
	if len(part) > int(*b) {
		return ""
	}
	*b -= budget(len(part))
	return part
}

// countRoom is kept free for the line that counts what was left out.
const countRoom = 48

func paragraph(text string) string {
	if text == "" {
		return ""
	}
	return "\n" + text + "\n"
}

// remarks use at most a quarter of the room, so that rows always get most of it.
func remarks(all []summary.Remark, room *budget) string {
	var out strings.Builder
	share := *room / 4
	for i, remark := range all {
		line := share.take(paragraph("**" + remark.Title + ":** " + remark.Text))
		if line == "" {
			out.WriteString(paragraph("… and " + summary.Number(len(all)-i) + " more in the full report"))
			break
		}
		out.WriteString(line)
	}
	return room.take(out.String())
}

func details(s *summary.Summary, title string, rows []summary.Row, room *budget) string {
	start, end := "\n<details><summary>"+title+"</summary>\n", "\n</details>\n"
	inner := *room - budget(len(start)+len(end))
	body := table(s, rows, &inner)
	if !strings.HasPrefix(body, tableHead) {
		return ""
	}
	return room.take(start + body + end)
}

const tableHead = "\n| | Benchmark | Metric | Baseline → this run | Change | History |\n|---|---|---|---|---|---|\n"

func table(s *summary.Summary, rows []summary.Row, room *budget) string {
	var out strings.Builder
	share, head := *room-countRoom, tableHead
	for i, row := range rows {
		line := share.take(head + tableRow(s, row))
		if line == "" {
			out.WriteString(paragraph(leftOut(rows[i:])))
			break
		}
		out.WriteString(line)
		head = ""
	}
	return room.take(out.String())
}

func tableRow(s *summary.Summary, row summary.Row) string {
	f := row.Lead()
	label, name := summary.Label(f), summary.Code(plain(row.Name))
	if f.Blocking {
		label = "**" + label + "**"
	}
	if remarks := s.Remarks(row, prose); len(remarks) > 0 {
		name += small(strings.Join(remarks, " "))
	}
	metric, figures := prose(summary.Metric(f.Metric)), summary.Figures(f.Baseline, f.Value, f.Unit, prose)
	for _, r := range f.Related {
		if summary.Known(r.Value) {
			metric += small(prose(summary.Metric(r.Metric)))
			figures += small(summary.Figures(r.Baseline, r.Value, r.Unit, prose))
		}
	}
	line := "|"
	for _, cell := range []string{label, name, metric, figures, summary.ChangeWithInterval(f.Change), summary.Sparkline(f)} {
		// A pipe ends a cell even inside a code span.
		line += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return line + "\n"
}

func small(text string) string { return "<br><sub>" + text + "</sub>" }

func prose(text string) string { return summary.Prose(plain(text)) }

func reportLink(address string) []string {
	if address = summary.WebAddress(address); address == "" {
		return nil
	}
	return []string{"[full report](" + address + ")"}
}

func toneEmoji(tone summary.Tone) string {
	switch tone {
	case summary.Good:
		return "✅"
	case summary.Bad:
		return "❌"
	case summary.Pending:
		return "🔁"
	case summary.NoBaseline:
		return "⚪"
	}
	return "⚠️"
}
