package github

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// Guard stops the Actions runner from obeying workflow commands until resume
// is called, so that a benchmark's output stays output. Indenting it would not
// do: the runner obeys ##[command] anywhere in a line.
//
// The runner reads standard output and standard error apart, so w should be the
// stream that carries the children's output.
func Guard(w io.Writer) (resume func()) {
	token := rand.Text()
	fmt.Fprintf(w, "::stop-commands::%s\n", token)
	return sync.OnceFunc(func() {
		// A child may have left its last line open.
		fmt.Fprintf(w, "\n::%s::\n", token)
	})
}

// SetOutputs sets the step's outputs. No value can forge another.
func SetOutputs(e Event, outputs map[string]string) error {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		fmt.Fprintf(&lines, "%s<<%s\n%s\n%[2]s\n", name, rand.Text(), outputs[name])
	}
	return appendTo(e.Outputs, func(int) (string, error) { return lines.String(), nil })
}

// AddSummary adds Markdown to the step's summary, if there is room.
func AddSummary(e Event, markdown string) error {
	return writeSummary(e, func(int) string { return markdown })
}

func writeSummary(e Event, markdown func(room int) string) error {
	return appendTo(e.StepSummary, func(size int) (string, error) {
		gap := ""
		if size > 0 {
			gap = "\n\n"
		}
		// GitHub drops a summary that is over the limit, with what others wrote to it.
		if room := maxSummaryBytes - size - len(gap); room > 0 {
			if text := markdown(room); len(text) <= room {
				return gap + text, nil
			}
		}
		return "", errors.New("this step has used up its 1 MiB")
	})
}

// appendTo adds to one of the runner's files, if it gave one.
func appendTo(path string, content func(size int) (string, error)) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	text, err := content(int(info.Size()))
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
