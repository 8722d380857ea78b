package formats

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// The columns that can hold a sweep's sizes, in the order of preference, and the bytes in their unit.
var infiniSizes = []struct {
	column string
	bytes  float64
}{{"size_bytes", 1}, {"size_mb", 1 << 20}, {"exec_data", 1 << 10}, {"data_set", 1 << 10}}

func isInfiniHeader(columns []string) bool {
	return len(columns) > 1 && slices.Contains([]string{"size_bytes", "size_mb", "data_set", "index", "timestamp", "iteration", "step"}, columns[0])
}

// readCurve adds a time series: a result for each size of a sweep, or else one with samples.
func (t *infiniTest) readCurve(url string, res result.Result) error {
	// The folder that it names is often not the one that it was written to.
	content, err := t.in.sibling(path.Base(url))
	if errors.Is(err, fs.ErrNotExist) {
		content, err = t.in.sibling(url)
	}
	if err != nil {
		return err
	}
	curve, err := readInfiniCurve(content, t.in.warn)
	if err != nil {
		return fmt.Errorf("its curve %s", text.InFile(path.Base(url), err).Error())
	}
	res.Curve = curve
	switch {
	case len(curve.Y) == 0:
		t.caseOf(t.params).Failing("its curve has no rows").Add(res)
	case curve.Axis == "size":
		t.addSweep(res)
	case res.Better == result.Lower: // a loss counts as it is at the end
		res.Value = &curve.Y[len(curve.Y)-1]
		t.add(t.params, res)
	case curve.Axis == "step":
		warm := gather.WarmUp(curve.Y)
		res.Warmup, res.Samples = curve.Y[:warm], curve.Y[warm:]
		t.add(t.params, res)
	default:
		res.Samples = curve.Y
		t.add(t.params, res)
	}
	return nil
}

func (t *infiniTest) addSweep(whole result.Result) {
	curve, seen := whole.Curve, map[float64]bool{}
	for i, size := range curve.X {
		if !seen[size] {
			point := whole
			point.Value, point.Curve, seen[size] = &curve.Y[i], result.Curve{}, true
			t.add(gather.With(t.params, "size", strconv.FormatFloat(size, 'f', 0, 64)), point)
		}
	}
	whole.Metric, whole.Restates, whole.Value = whole.Metric+"_by_size", whole.Metric, &curve.Y[len(curve.Y)-1]
	t.add(t.params, whole)
}

func readInfiniCurve(content string, warn func(error)) (curve result.Curve, err error) {
	t := table.Find(content, func(columns []string) bool { return isInfiniHeader(columns) || len(columns) == 2 })
	if t == nil {
		return curve, text.Errorf(1, "there is no header such as size_bytes,latency_us: add one")
	}
	if err := t.ReadRows(warn); err != nil {
		return curve, err
	}
	x, scale := 0, 1.0
	curve.Axis = "sample"
	if t.Columns[0] == "iteration" || t.Columns[0] == "step" {
		curve.Axis = "step"
	}
	for _, size := range slices.Backward(infiniSizes) {
		if i := t.Index(size.column); i >= 0 {
			x, scale, curve.Axis = i, size.bytes, "size"
		}
	}
	y := len(t.Columns) - 1
	for y > 1 && t.Columns[y] == "" {
		y--
	}
	values, err := t.Numbers(y)
	if err != nil {
		return curve, err
	}
	for i, row := range t.Rows {
		at, placed := gather.Number(strings.Replace(strings.TrimSuffix(row.Cell(x), " kB"), ",", ".", 1))
		value, ok := values.Of(row)
		switch {
		case !ok || !placed && curve.Axis == "size":
			return curve, text.Errorf(row.Line, "%.60q is not a row of numbers: restore or remove it", strings.Join(row.Cells, ","))
		case !placed:
			at = float64(i)
		case curve.Axis == "size":
			at = math.Round(at * scale)
		}
		curve.X, curve.Y = append(curve.X, at), append(curve.Y, value)
	}
	return curve, nil
}

// infiniResultOf returns the result beside a curve that names it, or nil.
func infiniResultOf(in *input) *input {
	firstLine, _, _ := strings.Cut(in.content, "\n")
	if in.options.Siblings == nil || table.Find(firstLine, isInfiniHeader) == nil {
		return nil
	}
	names, _ := fs.Glob(in.options.Siblings, "*_results.json")
	for _, name := range names {
		if content, err := in.sibling(name); err == nil && strings.Contains(content, filepath.Base(in.name)+`"`) {
			if owner := newInput(filepath.Join(filepath.Dir(in.name), name), content, in.options); isInfiniMetrics(owner) {
				return owner
			}
		}
	}
	return nil
}

func isInfiniCurve(in *input) bool { return infiniResultOf(in) != nil }

// A curve says nothing of what was measured, so it gives the run that it is part of.
func parseInfiniCurve(in *input) ([]result.Run, error) {
	owner := infiniResultOf(in)
	if owner == nil {
		return nil, errors.New("the result that names this curve has just gone: try again")
	}
	return parseInfiniMetrics(owner)
}
