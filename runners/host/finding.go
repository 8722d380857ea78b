package host

import "fmt"

// Finding is one thing worth knowing about a runner.
type Finding struct {
	Topic   string `json:"topic"`
	Subject string `json:"subject"`
	State   string `json:"state"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"` // what to do, unless it is ok
}

// The topics and states of a Finding.
const (
	Hardware     = "hardware"
	Links        = "links"
	Engines      = "engines"
	Suites       = "suites"
	Store        = "store"
	Disturbances = "disturbances"

	OK      = "ok"
	Absent  = "absent"
	Warning = "warning"
)

// Findings collects them.
type Findings []Finding

// Have notes something that is in order.
func (f *Findings) Have(topic, subject, format string, arguments ...any) {
	*f = append(*f, Finding{topic, subject, OK, fmt.Sprintf(format, arguments...), ""})
}

// Lack notes something that is not there.
func (f *Findings) Lack(topic, subject, detail, fix string) {
	*f = append(*f, Finding{topic, subject, Absent, detail, fix})
}

// Warn notes something that would disturb a measurement.
func (f *Findings) Warn(subject, detail, fix string) {
	*f = append(*f, Finding{Disturbances, subject, Warning, detail, fix})
}
