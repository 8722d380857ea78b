package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/nccl"
	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	rcclFigures = []string{"size", "inplace", "time", "algbw", "busbw"}
	plainWord   = regexp.MustCompile(`^\w+$`)
)

func isRCCLHeader(columns []string) bool {
	return slices.Contains(columns, "collective") &&
		!slices.ContainsFunc(rcclFigures, func(wanted string) bool { return !slices.Contains(columns, wanted) })
}

func isRCCLTable(in *input) bool {
	return in.has("usbw", "usBw", "usBW", "USBW") && in.table(isRCCLHeader) != nil
}

func parseRCCLTable(in *input) ([]result.Run, error) {
	t := in.table(isRCCLHeader)
	err := t.ReadRows(in.warn)
	if err != nil || len(t.Rows) == 0 {
		return nil, err
	}
	numbers := make([]table.Numbers, len(rcclFigures))
	for i, column := range rcclFigures {
		if numbers[i], err = t.Numbers(t.Index(column)); err != nil {
			return nil, err
		}
	}
	var results repeats.Merger
	for _, row := range t.Rows {
		cell := func(column string) string { return row.Cell(t.Index(column)) }
		if t.IsCutOff(row) && len(t.Rows) > 1 {
			err = results.Add(result.Result{Series: result.Series{Benchmark: "rccl-tests", Metric: result.SuiteMetric}, Outcome: result.Failed, Message: "the file is cut off"})
			break
		}
		figures := map[string]float64{}
		for i, column := range rcclFigures {
			var ok bool
			if figures[column], ok = numbers[i].Of(row); !ok {
				return nil, text.Errorf(row.Line, "the %s %q is not a number: restore or remove this row", column, cell(column))
			}
		}
		m := nccl.Measurement{Size: int64(figures["size"]), Type: strings.ToLower(cell("type")), Op: strings.ToLower(cell("redop")), Root: -1,
			InPlace: figures["inplace"] != 0, Microseconds: figures["time"], AlgBW: figures["algbw"], BusBW: figures["busbw"]}
		if wrong, _ := strconv.ParseFloat(cell("#wrong"), 64); wrong > 0 {
			m.Wrong = cell("#wrong") + " values were wrong"
		}
		if !plainWord.MatchString(cell("collective")) {
			return nil, text.Errorf(row.Line, "%q is not the name of a collective: restore or remove this row", cell("collective"))
		}
		settings := result.Params{}
		if ranks := cmp.Or(cell("gpus"), cell("ranks")); ranks != "" {
			settings["ranks"] = ranks
		}
		if err := m.Add(&results, nccl.Collective(cell("collective")), settings); err != nil {
			return nil, text.Errorf(row.Line, "%w", err)
		}
	}
	return []result.Run{{Results: results.Results()}}, err
}
