package formats

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	"gatehouse/warehouse/text"
)

// unreadable stands for bytes that are not UTF-8.
const unreadable = "\ufffd"

// checkEncoding refuses a file if its names, units or figures depend on the bytes that are not UTF-8 on the given lines.
// It reads the file with two different characters in their place, and so needs to know nothing of any format.
func (o Options) checkEncoding(name, content string, lines []int) error {
	o.Warn, o.Recognised = nil, nil
	// "µ" is a letter that can also start a unit.
	readWithLetters := func(lastLine int) (string, error) {
		var changed strings.Builder
		for line := range strings.Lines(content) {
			standIn := unreadable
			if lastLine--; lastLine >= 0 {
				standIn = "µ"
			}
			changed.WriteString(strings.ToValidUTF8(line, standIn))
		}
		return o.essentials(name, changed.String())
	}
	without, errWithout := readWithLetters(0)
	with, errWith := readWithLetters(lines[len(lines)-1])
	if with == without {
		return nil
	}
	first := sort.Search(len(lines)-1, func(i int) bool {
		with, _ := readWithLetters(lines[i])
		return with != without
	})
	err := text.Errorf(lines[first], "%w", text.ErrNotUTF8)
	if errors.Is(errWith, ErrUnknownFormat) && errors.Is(errWithout, ErrUnknownFormat) {
		return unknownKind{err}
	}
	return err
}

// essentials spells out what a file says other than in messages and its environment, or else its error.
func (o Options) essentials(name, content string) (string, error) {
	runs, err := o.parse(name, content)
	if err != nil {
		return err.Error(), err
	}
	var said strings.Builder
	for _, run := range runs {
		fmt.Fprintln(&said, run.ID, run.Suite, run.Commit, run.Branch, run.Testbed, run.Time, run.Devices)
		for _, res := range run.Results {
			fmt.Fprintln(&said, res.Key(), res.Unit, res.Outcome, res.Samples, res.Curve.Axis)
			if res.Value != nil {
				fmt.Fprintln(&said, *res.Value)
			}
		}
		for _, reading := range run.Telemetry {
			fmt.Fprintln(&said, reading.Source, reading.Signal)
		}
	}
	return said.String(), nil
}
