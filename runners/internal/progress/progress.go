// Package progress shows how far a suite has come: as a bar on a terminal, and
// as an occasional plain line anywhere else.
package progress

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// lineInterval keeps a log readable however many cases there are.
const lineInterval = 5 * time.Second

const scale = 1000

// Meter is also the writer for whatever else is logged meanwhile, which it
// keeps from running into the bar.
type Meter struct {
	mutex    sync.Mutex
	log      io.Writer
	suite    string
	bar      *progressbar.ProgressBar // nil where lines are printed
	midLine  bool                     // the log's last line is still open
	lastLine time.Time
	now      func() time.Time
}

// New returns a meter that writes to log. Close it before writing there again.
func New(log io.Writer, suite string) *Meter {
	file, isFile := log.(*os.File)
	// Some CI systems lend their jobs a terminal, but keep all that is drawn on it.
	interactive := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("CI") == ""
	return newMeter(log, suite, interactive, time.Now)
}

func newMeter(log io.Writer, suite string, interactive bool, now func() time.Time) *Meter {
	m := &Meter{log: log, suite: suite, lastLine: now(), now: now}
	if interactive {
		m.bar = progressbar.NewOptions(scale, progressbar.OptionSetWriter(log), progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true))
	}
	return m
}

// Update takes the numbers of cases, and the name of one that has just ended, if any.
func (m *Meter) Update(done, total int, latest string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch {
	case m.midLine:
	case m.bar != nil:
		m.bar.Describe(fmt.Sprintf("%s: %d of %d", m.suite, done, total))
		_ = m.bar.Set(min(scale*done/total, scale-1)) // a full bar would stay so when more cases are announced
	case latest != "" && done < total && m.now().Sub(m.lastLine) >= lineInterval:
		m.lastLine = m.now()
		fmt.Fprintf(m.log, "%s: %d of %d, %s\n", m.suite, done, total, latest)
	}
}

// Write logs text in the bar's place. The next update draws the bar again.
func (m *Meter) Write(text []byte) (int, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.erase()
	m.midLine = !bytes.HasSuffix(text, []byte("\n"))
	return m.log.Write(text)
}

// Close takes the bar off the screen.
func (m *Meter) Close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.erase()
}

func (m *Meter) erase() {
	if m.bar != nil && !m.midLine {
		_ = m.bar.Clear()
	}
}
