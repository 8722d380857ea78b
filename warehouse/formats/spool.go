package formats

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/formats/internal/spill"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// Spool holds the runs of a long table, whatever the order of its rows, with
// most of their results in a temporary file. It is not safe for concurrent use.
type Spool struct {
	// Runs are those that Read would return, but each has just one of its
	// results: one that worked, if there is any.
	Runs []result.Run

	name    string
	rows    spill.Groups // by run
	kinds   []rowKind
	unknown []string // the columns whose hashes follow each row

	buffer []byte
	places []place // by series
	visit  int
}

// rowKind is all that a row says, other than its run and its number.
type rowKind struct {
	result.Result
	series   int
	adjusted result.Result // by the layout
}

// place is where a series stands in the results that were put together in one visit.
type place struct{ visit, result, firstRow int }

// A spooled row is its kind, its line and its value, then a hash for each unknown column.
const (
	rowBytes  = 16
	hashBytes = 8
)

// ErrNotSpooled is wrapped by the error for a file that only Read can take.
var ErrNotSpooled = errors.New("it cannot be streamed")

// Spool is Read for a long table too large for memory: one with a column "value", and its
// header on the first line. Rows that contradict each other are reported by Results.
func (o Options) Spool(ctx context.Context, name string, r io.Reader) (*Spool, error) {
	return o.spool(ctx, name, r, spoolSizes{block: 1 << 20, head: 500, memory: 32 << 20})
}

// Results returns all the results of Runs[i].
func (s *Spool) Results(i int) ([]result.Result, error) {
	results, err := s.results(i)
	if err != nil {
		return nil, text.InFile(s.name, err)
	}
	return results, nil
}

// Close removes the temporary file.
func (s *Spool) Close() error { return s.rows.Close() }

func (s *Spool) results(run int) (_ []result.Result, err error) {
	if s.buffer, err = s.rows.Append(s.buffer[:0], run); err != nil {
		return nil, err
	}
	s.visit++
	width := rowBytes + hashBytes*len(s.unknown)
	most := min(len(s.buffer)/width, len(s.places))
	results, values, kinds := make([]result.Result, 0, most), make([]float64, 0, most), make([]*rowKind, 0, most)
	for at := 0; at < len(s.buffer); at += width {
		row := s.buffer[at : at+width]
		kind, value := &s.kinds[binary.LittleEndian.Uint32(row)], math.Float64frombits(binary.LittleEndian.Uint64(row[8:]))
		seen := &s.places[kind.series]
		if seen.visit != s.visit {
			*seen = place{s.visit, len(results), at}
			results, values, kinds = append(results, kind.Result), append(values, value), append(kinds, kind)
			giveValue(&results[seen.result], &values[seen.result])
			continue
		}
		if err := s.repeat(&results[seen.result], s.buffer[seen.firstRow:], row, kind.Result, value); err != nil {
			return nil, text.Errorf(lineOf(row), "%w", err)
		}
	}
	for i := range results {
		res := &results[i]
		res.Params, res.Better = kinds[i].adjusted.Params, kinds[i].adjusted.Better
		if res.Value == nil || res.Outcome != result.OK {
			res.Normalize()
		}
	}
	return results, nil
}

func lineOf(row []byte) int { return int(binary.LittleEndian.Uint32(row[4:])) }

// giveValue puts a value where the kind's first row had its own.
func giveValue(res *result.Result, value *float64) {
	if res.Value != nil {
		res.Value = value
	} else if res.Warmup != nil {
		res.Warmup = []float64{*value}
	}
}

func (s *Spool) repeat(merged *result.Result, first, row []byte, res result.Result, value float64) error {
	for i, name := range s.unknown {
		if at := rowBytes + hashBytes*i; !slices.Equal(first[at:at+hashBytes], row[at:at+hashBytes]) {
			return differIn(name, lineOf(first), res.Series)
		}
	}
	giveValue(&res, &value)
	return repeats.Merge(merged, res)
}

// notSpooled marks a reason to read the file whole.
func notSpooled(format string, args ...any) error {
	return fmt.Errorf("%w, since %s", ErrNotSpooled, fmt.Sprintf(format, args...))
}
