package formats

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// spooler has no rules of its own. A row goes through the ordinary reader unless rows that
// went through it have had the same cells for its run, and for its series, unit and outcome.
// Then only its number is new.
type spooler struct {
	*Spool
	in      *input
	scanner *table.Scanner
	reader  *rowReader
	warned  bool

	valueAt                         int
	runCells, kindCells, looseCells []int
	keepsMark                       func(cell string) bool
	inferred                        []inferredColumn

	runByCells  map[string]*spooledRun
	kindByCells map[string]kindReading

	runs          map[*tableRun]*spooledRun
	kindNumbers   map[kindKey]int
	seriesNumbers map[string]int

	runKey, kindKey, record []byte
}

type spooledRun struct {
	number, firstKind int
	troubled          bool // whether it has a row without a value
}

// kindReading is how to read the rows that have some cells in common.
type kindReading struct {
	kind int
	unit result.Unit
}

type kindKey struct {
	series                         int
	unit, better, outcome, message string
	warmup                         bool
}

// inferredColumn is one whose role may rest on what its cells look like.
type inferredColumn struct {
	at       int
	heldText bool // in the first rows
	cells    cellCount
}

// mostRemembered bounds the memory where each row has, say, its own time.
const mostRemembered = 250_000

var cellSeed = maphash.MakeSeed()

// take spools the scanner's record.
func (w *spooler) take() error {
	raw := w.scanner.Raw
	if len(raw) == 0 {
		_, _, err := w.readRecord()
		return err
	}
	w.runKey, w.kindKey = joinCells(w.runKey[:0], raw, w.runCells), joinCells(w.kindKey[:0], raw, w.kindCells)
	run := w.runByCells[string(w.runKey)]
	reading, known := w.kindByCells[string(w.kindKey)]
	cell := w.scanner.Cell(w.valueAt)
	number, isNumber := w.reader.measures[0].numbers.In(cell)
	isNumber = isNumber && table.IsBare(cell) && w.keepsMark(cell)
	if value := reading.unit.ToBase(number); known && isNumber && run != nil && !math.IsInf(value, 0) && !w.mentionsSummary(w.looseCells) {
		return w.keep(run, reading.kind, w.scanner.Line, value, w.scanner.Cell)
	}

	run, reading, err := w.readRecord()
	if run != nil && !w.mentionsSummary(w.runCells) {
		remember(w.runByCells, w.runKey, run)
	}
	if run != nil && isNumber && !w.mentionsSummary(w.kindCells) {
		remember(w.kindByCells, w.kindKey, reading)
	}
	return err
}

// mentionsSummary reports whether the record's first cell, which may name a total, is among these and does.
func (w *spooler) mentionsSummary(columns []int) bool {
	return slices.ContainsFunc(columns, func(at int) bool {
		first := at == 0 || w.scanner.Cell(0) == ""
		return first && sureSummary.MatchString(w.scanner.Cell(at))
	})
}

func joinCells(key []byte, cells []string, columns []int) []byte {
	for _, at := range columns {
		key = append(append(key, cells[at]...), '\n')
	}
	return key
}

func remember[T any](known map[string]T, key []byte, value T) {
	if len(known) >= mostRemembered {
		clear(known)
	}
	known[string(key)] = value
}

func (w *spooler) readRecord() (*spooledRun, kindReading, error) {
	row, ok, err := w.scanner.Row(w.warnOnce)
	if !ok {
		return nil, kindReading{}, err
	}
	return w.read(row)
}

// read takes a row through the ordinary reader.
func (w *spooler) read(row table.Row) (_ *spooledRun, reading kindReading, _ error) {
	if err := cmp.Or(w.checkAlike(row), w.readTime(row)); err != nil {
		return nil, reading, err
	}
	t := w.reader
	run, err := t.runOf(row)
	if err != nil {
		return nil, reading, text.Errorf(row.Line, "%w", err)
	}
	versions := maps.Clone(run.Environment)
	if err := t.add(row); err != nil {
		return nil, reading, text.Errorf(row.Line, "%w", err)
	}
	results := run.results.Results()
	run.results = repeats.Merger{}
	clear(run.firstRow)
	if len(results) != 1 || t.merged.under != nil || !result.Params(run.Environment).Includes(versions) {
		return nil, reading, notSpooled("the meaning of line %d depends on the rows around it", row.Line)
	}
	res, value := results[0], 0.0
	if res.Value != nil {
		value = *res.Value
	} else if res.Warmup != nil {
		value = res.Warmup[0]
	}
	if reading.kind, err = w.kindOf(res); err != nil {
		return nil, reading, err
	}
	reading.unit = result.ParseUnit(t.lastUnit)
	if w.runs[run] == nil {
		w.runs[run] = &spooledRun{number: len(w.runs), firstKind: reading.kind}
	}
	return w.runs[run], reading, w.keep(w.runs[run], reading.kind, row.Line, value, row.Cell)
}

// checkAlike makes sure that a row would not have changed what the first rows settled.
func (w *spooler) checkAlike(row table.Row) error {
	if cell := row.Cell(w.valueAt); !w.keepsMark(cell) {
		return notSpooled("%.40q on line %d is not written like the first rows' numbers", cell, row.Line)
	}
	if w.mayBeMargin(row) {
		return notSpooled("line %d may sum up or remark on the others", row.Line)
	}
	for _, c := range w.reader.flags {
		if !w.withRows(row).isFlag(&c) {
			return notSpooled("its first rows do not show what %q holds: say it with --column", w.scanner.Titles[c.at])
		}
	}
	return nil
}

// readTime leaves dates like 1/2/2026 to the ordinary reader, which needs all of them to tell the day from the month.
func (w *spooler) readTime(row table.Row) (err error) {
	cell := w.reader.cell(row, "time")
	if _, known := w.reader.times[cell]; known || cell == "" {
		return nil
	}
	if byDay, byMonth := text.TimeReadings(cell); !byDay.Equal(byMonth) {
		return notSpooled("line %d has the date %q: write dates like 2026-01-31", row.Line, cell)
	}
	w.reader.times, err = w.withRows(row).Times(w.reader.index["time"])
	return err
}

func (w *spooler) kindOf(res result.Result) (int, error) {
	series, known := w.seriesNumbers[res.Key()]
	if !known {
		series = len(w.seriesNumbers)
		w.seriesNumbers[res.Key()] = series
	}
	key := kindKey{series, res.Unit, string(res.Better), string(res.Outcome), res.Message, res.Warmup != nil}
	if number, known := w.kindNumbers[key]; known {
		return number, nil
	}
	if len(w.kinds) == repeats.MaxSeries {
		return 0, notSpooled("it has more than %d different series and messages", repeats.MaxSeries)
	}
	kind := rowKind{Result: res, series: series, adjusted: res}
	err := w.in.layout.adjust(&kind.adjusted)
	w.kindNumbers[key], w.kinds = len(w.kinds), append(w.kinds, kind)
	return len(w.kinds) - 1, err
}

func (w *spooler) keep(run *spooledRun, kind, line int, value float64, cell func(column int) string) error {
	run.troubled = run.troubled || w.kinds[kind].Value == nil
	for i := range w.inferred {
		w.inferred[i].cells.add(cell(w.inferred[i].at))
	}
	order := binary.LittleEndian
	w.record = order.AppendUint64(order.AppendUint32(order.AppendUint32(w.record[:0], uint32(kind)), uint32(line)), math.Float64bits(value))
	for _, c := range w.reader.unknown {
		w.record = order.AppendUint64(w.record, maphash.String(cellSeed, cell(c.at)))
	}
	return w.rows.Add(run.number, w.record)
}
