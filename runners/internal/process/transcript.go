package process

import (
	"io"
	"strings"
	"sync"
)

const tailBytes, tailLines = 2000, 15

// transcript passes the output of several processes to a log, and keeps its end.
type transcript struct {
	mutex sync.Mutex
	log   io.Writer
	end   []byte
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.log != nil {
		// A log that cannot be written must not fail the measurement.
		_, _ = t.log.Write(text)
	}
	t.end = append(t.end, text...)
	t.end = t.end[max(0, len(t.end)-tailBytes):]
	return len(text), nil
}

func (t *transcript) tail() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return Tail(t.end)
}

// Tail returns the last few lines of output, indented for use in a message.
func Tail(output []byte) string {
	text := strings.ToValidUTF8(string(output[max(0, len(output)-tailBytes):]), "")
	lines := strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return r == '\n' || r == '\r' || r == 0 })
	if len(lines) == 0 {
		return ""
	}
	return "  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}
