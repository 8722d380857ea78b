package process

import (
	"path/filepath"
	"regexp"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/internal/paths"
	"gatehouse/internal/secrets"
)

var (
	rankPrefix     = regexp.MustCompile(`^\[rank\d+\]: `)
	tracebackFrame = regexp.MustCompile(`^  File "([^"<]+)", line (\d+)`)
	exceptionLine  = regexp.MustCompile(`^(?:\w+\.)*(\w+)(: .*)?$`)
	libraryFile    = regexp.MustCompile(`(^|/)(site-packages|dist-packages|lib/python[\d.]+)/`)
)

// exceptionIn says what Python raised at the end of this output, and where in the code under dir, as in
// "KeyError at train.py:5: 'lr'". It is empty if no traceback there leads through that code.
func exceptionIn(output, dir string) string {
	dir, _ = filepath.Abs(dir)
	var place, found, lastLine string
	for line := range strings.SplitSeq(secrets.MaskOutput(strings.ToValidUTF8(output, "")), "\n") {
		line = rankPrefix.ReplaceAllString(line, "")
		if frame := tracebackFrame.FindStringSubmatch(line); frame != nil {
			file, own := paths.Within(dir, frame[1])
			if own && !libraryFile.MatchString(file) {
				place = file + ":" + frame[2]
			}
		} else if raised := exceptionLine.FindStringSubmatch(line); raised != nil && place != "" {
			found, lastLine, place = raised[1]+" at "+place+display.Shorten(raised[2], 500), strings.TrimSpace(line), ""
		}
	}
	// One that was printed long before the end was handled, unless torchrun's own report follows it.
	if !strings.Contains(Tail([]byte(output)), lastLine) && !strings.Contains(output, "ChildFailedError") {
		return ""
	}
	return found
}
