package nccl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	rowStart = regexp.MustCompile(`^\d+\s+\d+\s+[a-z]\w*(\s|$)`)
	figure   = regexp.MustCompile(`^(-?\d+(\.\d*)?(e[-+]?\d+)?|N/A|-?nan|inf)$`)
)

// errShortRow marks a row whose remaining cells may follow on a later line.
var errShortRow = errors.New("the row is incomplete")

// parseRow reads both halves of a row. Old versions leave redop and root
// blank, so cells are told apart by their form and not by their position.
func parseRow(columns, cells []string) ([]Measurement, error) {
	size, _ := strconv.ParseInt(cells[0], 10, 64)
	count, _ := strconv.ParseInt(cells[1], 10, 64)
	m := Measurement{Size: size, count: count, Type: cells[2], Root: -1}
	cells = cells[3:]
	if len(cells) > 0 && slices.Contains(columns, "redop") && !figure.MatchString(cells[0]) {
		m.Op, cells = cells[0], cells[1:]
	}
	first := slices.Index(columns, "algbw") - 1
	figures := slices.DeleteFunc(slices.Clone(columns[first:]), func(column string) bool { return column == "timestamp" })
	if len(cells) > 0 && slices.Contains(columns, "root") {
		if root, err := strconv.Atoi(cells[0]); err == nil {
			m.Root, cells = root, cells[1:]
		}
	}
	if len(cells) < len(figures) {
		return nil, errShortRow
	}
	var halves []Measurement
	for i, column := range figures {
		if column != "algbw" || i+2 >= len(figures) {
			continue
		}
		half := m
		half.InPlace = len(halves) > 0
		if err := half.readFigures(figures[i-1:i+3], cells[i-1:i+3]); err != nil {
			return nil, err
		}
		halves = append(halves, half)
	}
	return halves, nil
}

// readFigures takes a half's time, two bandwidths and data check.
func (m *Measurement) readFigures(columns, cells []string) error {
	for i, into := range []*float64{&m.Microseconds, &m.AlgBW, &m.BusBW} {
		value, err := strconv.ParseFloat(cells[i], 64)
		if err != nil || strings.ContainsAny(cells[i], "nN") {
			return fmt.Errorf("the %s %q is not a number: restore or remove this row", columns[i], cells[i])
		}
		*into = value
	}
	m.Checked = cells[3] != "N/A"
	// The older "error" column is the largest rounding error, which is rarely 0.
	if wrong, _ := strconv.ParseFloat(cells[3], 64); columns[3] == "#wrong" && wrong != 0 {
		m.Wrong = cells[3] + " values were wrong"
	}
	return nil
}
