package formats

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// maxSpooledLines is what a spooled row has room for.
const maxSpooledLines = math.MaxInt32

// spoolSizes are in bytes, but head, which is the rows that settle the columns' roles.
type spoolSizes struct{ block, head, memory int }

func (o Options) spool(ctx context.Context, name string, r io.Reader, sizes spoolSizes) (*Spool, error) {
	// What is read again as a whole must not warn twice.
	var warnings []error
	warn := o.Warn
	o.Warn = func(warning error) { warnings = append(warnings, warning) }
	spool := &Spool{name: name}
	spool.rows.Memory = sizes.memory

	blocks := readAhead(ctx, r, sizes.block)
	err := spool.fill(newInput(name, "", o), blocks, sizes.head)
	broken := blocks.stop()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if broken != nil {
		err = notSpooled("%v", broken)
	}
	if !errors.Is(err, ErrNotSpooled) && warn != nil {
		for _, warning := range warnings {
			warn(warning)
		}
	}
	if err != nil {
		return nil, errors.Join(text.InFile(name, err), spool.Close())
	}
	if o.Recognised != nil {
		o.Recognised(plainTable.description)
	}
	return spool, nil
}

// blockQueue decodes text beside the work on it.
type blockQueue struct {
	blocks chan string
	cancel func()
	err    error // to be read once blocks is closed
}

func readAhead(ctx context.Context, r io.Reader, size int) *blockQueue {
	ctx, cancel := context.WithCancel(ctx)
	q := &blockQueue{blocks: make(chan string, 2), cancel: cancel}
	go func() {
		defer close(q.blocks)
		for block, err := range text.Blocks(r, size, maxLineBytes) {
			q.err = err
			if err != nil || ctx.Err() != nil {
				return
			}
			q.blocks <- text.WithoutChatter(block)
		}
	}()
	return q
}

func (q *blockQueue) next() (string, bool) {
	block, ok := <-q.blocks
	return block, ok
}

// stop returns once the reader is no longer in use.
func (q *blockQueue) stop() error {
	q.cancel()
	for more := true; more; {
		_, more = q.next()
	}
	return q.err
}

func (s *Spool) fill(in *input, blocks *blockQueue, headRows int) error {
	first, _ := blocks.next()
	scanner := table.Scan(first, isPlainHeader, blocks.next)
	if scanner == nil || in.layout.Files != "" {
		return notSpooled(`its first line is not a header with "benchmark", "unit" and "value"`)
	}
	// The header alone, so that a fault in it is reported at its own line.
	if err := scanner.ReadRows(in.warn); err != nil {
		return err
	}
	w := &spooler{Spool: s, scanner: scanner, in: in}
	for len(scanner.Rows) < headRows && scanner.Next() {
		row, ok, err := scanner.Row(w.warnOnce)
		if err != nil {
			return err
		}
		if ok {
			scanner.Rows = append(scanner.Rows, row)
		}
	}
	if err := w.begin(); err != nil {
		return err
	}
	for scanner.Next() {
		if scanner.Line > maxSpooledLines {
			return text.Errorf(scanner.Line, "the table is longer than the limit of %d lines: split it", maxSpooledLines)
		}
		if err := w.take(); err != nil {
			return err
		}
	}
	if err := scanner.Err(); err != nil {
		return notSpooled("%v", err)
	}
	return w.finish()
}

func (w *spooler) warnOnce(warning error) {
	if !w.warned {
		w.in.warn(warning)
	}
	w.warned = true
}

// begin settles from the first rows what the ordinary reader settles from all. The rest are held to that.
func (w *spooler) begin() (err error) {
	head, roles := w.scanner.Rows, roleFinder{Table: w.scanner.Table, in: w.in}
	if len(head) == 0 || slices.ContainsFunc(head, w.mayBeMargin) {
		return notSpooled("its first rows are not all results")
	}
	if w.reader, err = (&tableRuns{in: w.in}).prepare(&roles); err != nil {
		return notSpooled("of its first rows: %v", err)
	}
	if w.valueAt = w.reader.index["value"]; w.valueAt < 0 || len(w.reader.measures) > 1 {
		return notSpooled(`it has measurements outside a column "value"`)
	}
	w.keepsMark = w.scanner.KeepsMark(w.valueAt)
	if w.keepsMark == nil || !slices.ContainsFunc(head, func(row table.Row) bool { return table.IsFigure(row.Cell(w.valueAt)) }) {
		return notSpooled("its first rows do not show how its numbers are written: pass --decimal")
	}
	if len(w.reader.versions) > 0 && !roles.namesRuns() {
		return notSpooled("it has versions, but no run, commit or time")
	}
	w.sortColumns(&roles)
	w.runByCells, w.kindByCells = map[string]*spooledRun{}, map[string]kindReading{}
	w.runs, w.kindNumbers, w.seriesNumbers = map[*tableRun]*spooledRun{}, map[kindKey]int{}, map[string]int{}
	w.reader.times = nil
	for _, row := range head {
		if _, _, err := w.read(row); err != nil {
			return err
		}
	}
	return nil
}

func (w *spooler) sortColumns(roles *roleFinder) {
	for _, c := range roles.columns {
		switch c.role {
		case "value":
		case "run", "commit", "time", "branch", "testbed", "suite", "role", roleVersion:
			w.runCells = append(w.runCells, c.at)
		case roleUnknown, roleIgnore:
			w.looseCells = append(w.looseCells, c.at)
		default:
			w.kindCells = append(w.kindCells, c.at)
		}
		if c.inferred {
			w.inferred = append(w.inferred, inferredColumn{c.at, roles.holdsText(c.at), roles.cellCount(c.at)})
		}
	}
	for _, c := range w.reader.unknown {
		w.unknown = append(w.unknown, w.scanner.Columns[c.at])
	}
}

// withRows is the table's roleFinder if it had just these rows.
func (w *spooler) withRows(rows ...table.Row) *roleFinder {
	few := *w.scanner.Table
	few.Rows = rows
	return &roleFinder{Table: &few, in: w.in}
}

// mayBeMargin is true of a row that could be left out as a total or a note.
func (w *spooler) mayBeMargin(row table.Row) bool {
	f := w.withRows(w.scanner.Rows[0], row)
	return f.isNote(row) || f.isSummary(row) || row.Line == f.Rows[0].Line && sureSummary.MatchString(row.Cell(labelAt(row)))
}

func (w *spooler) finish() error {
	for _, c := range w.inferred {
		if c.cells.areText() != c.heldText {
			return notSpooled("its first rows do not show what %q holds: say it with --column", w.scanner.Titles[c.at])
		}
	}
	w.places = make([]place, len(w.seriesNumbers))
	for _, run := range w.reader.runs {
		spooled := w.runs[run]
		header := run.Run
		if header.Suite == "" {
			header.Suite = plainTable.suite
		}
		if err := w.in.layout.fromPath.describe(&header); err != nil {
			return err
		}
		header.Results = []result.Result{w.kinds[spooled.firstKind].adjusted}
		if spooled.troubled {
			results, err := w.results(spooled.number)
			if err != nil {
				return err
			}
			whole := result.Run{Results: results}
			if err := whole.Check(); err != nil {
				return err
			}
			header.Results[0] = results[max(slices.IndexFunc(results, func(res result.Result) bool { return res.Outcome == result.OK }), 0)]
		}
		w.Runs = append(w.Runs, header)
	}
	return nil
}
