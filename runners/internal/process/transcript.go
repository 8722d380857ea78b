package process

import (
	"io"
	"strings"
	"sync"

	"gatehouse/internal/secrets"
)

const (
	tailBytes, tailLines = 2000, 15
	keptBytes            = 10 * tailBytes // enough for a deep traceback
)

// transcript passes the output of several processes to a log, and keeps its end. Both are masked.
type transcript struct {
	mutex  sync.Mutex
	masked *secrets.Writer
	kept   keeper
}

func newTranscript(log io.Writer) *transcript {
	t := &transcript{kept: keeper{log: log}}
	t.masked = secrets.NewWriter(&t.kept, secrets.MaskOutput)
	return t
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.masked.Write(text)
}

// tail is for when the processes have ended.
func (t *transcript) tail() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	_ = t.masked.Flush() // a keeper does not fail
	return Tail(t.kept.end)
}

type keeper struct {
	log io.Writer
	end []byte
}

func (k *keeper) Write(text []byte) (int, error) {
	if k.log != nil {
		// A log that cannot be written must not fail the measurement.
		_, _ = k.log.Write(text)
	}
	k.end = append(k.end, text...)
	k.end = k.end[max(0, len(k.end)-keptBytes):]
	return len(text), nil
}

// Tail returns the last few lines of output, indented for use in a message.
func Tail(output []byte) string {
	// It is masked before the last cut, which could leave half a secret.
	text := secrets.MaskOutput(string(output[max(0, len(output)-keptBytes):]))
	text = strings.ToValidUTF8(text[max(0, len(text)-tailBytes):], "")
	lines := strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return r == '\n' || r == '\r' || r == 0 })
	if len(lines) == 0 {
		return ""
	}
	return "  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}
