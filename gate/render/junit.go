package render

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/display"
)

// junitName names the report, and the suite of series that have none.
const junitName = "gatehouse"

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"` // always 0, and some readers require it
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases  []junitCase `xml:"testcase"`
	Output string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Suite   string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	Failure *junitRemark `xml:"failure"`
	Skipped *junitRemark `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitRemark struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes the verdict as JUnit XML, with a test case for each series. A case fails if its series
// turns the gate red, passes if that is unchanged or improved, and is otherwise skipped.
func JUnit(w io.Writer, v *gate.Verdict) error {
	s, report := Summarize(v), junitReport{Name: junitName}
	for _, row := range s.Unfolded(Any) {
		report.add(s.junitCase(row))
	}
	if len(s.Series) == 0 { // Jenkins takes a report without cases for a broken build
		report.add(junitCase{Suite: junitName, Name: "verdict", Skipped: &junitRemark{Message: Headline(v)}})
	}
	var whole strings.Builder
	if err := Text(&whole, v, TextOptions{}); err != nil {
		return err
	}
	report.Suites[0].Output = whole.String()
	encoded, err := xml.MarshalIndent(report, "", " ")
	if err == nil {
		// GitLab and Jenkins take [[ATTACHMENT|PATH]] for an order to publish that file.
		_, err = io.WriteString(w, xml.Header+strings.ReplaceAll(string(encoded), "[[ATTACHMENT|", "[[ ATTACHMENT|")+"\n")
	}
	return err
}

func (s *Summary) junitCase(row Row) junitCase {
	f := row.Lead()
	// CI systems follow a case by its name, so that has every parameter, and not just those that differ today.
	c := junitCase{Suite: plain(cmp.Or(f.Suite, junitName)), Name: display.Clean(f.Series.String())}
	if len(s.verdict.Testbeds) > 1 {
		c.Name += " on " + plain(f.Testbed)
	}
	figures := strings.TrimSpace(Label(f) + ": " + display.Figures(f.Baseline, f.Value, f.Unit, plain) + " " + ChangeWithInterval(f.Change))
	remark := &junitRemark{figures, strings.Join(append([]string{figures}, s.Remarks(row, plain)...), "\n")}
	switch {
	case f.Blocking && !s.verdict.ReportOnly, f.Status == gate.Suspect && s.verdict.Outcome == gate.Remeasure:
		c.Failure = remark
	case noWorse(f):
		c.Output = remark.Text
	default:
		c.Skipped = remark
	}
	return c
}

func (r *junitReport) add(c junitCase) {
	i := slices.IndexFunc(r.Suites, func(suite junitSuite) bool { return suite.Name == c.Suite })
	if i < 0 {
		i, r.Suites = len(r.Suites), append(r.Suites, junitSuite{Name: c.Suite})
	}
	r.Suites[i].Cases = append(r.Suites[i].Cases, c)
	r.count(c)
	r.Suites[i].count(c)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	if c.Failure != nil {
		n.Failures++
	}
	if c.Skipped != nil {
		n.Skipped++
	}
}
