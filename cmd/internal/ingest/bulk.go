package ingest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"runtime/debug"

	"gatehouse/cmd/internal/project"
	"gatehouse/internal/durable"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/formats/bulk"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// bulkFrom is the size of file from which DuckDB repays its start.
const bulkFrom = 1 << 20

// longFile holds the results of runs that have been read with one result each.
type longFile interface {
	Whole(runs []result.Run) iter.Seq2[result.Run, error]
}

func (rd *Reader) openLong(ctx context.Context, s *source, path string) error {
	if long, err := rd.options(s).LongJSON(s.name(), path); err == nil {
		s.table, s.runs = long, long.Runs
		return nil
	} else if !errors.Is(err, formats.ErrReadWhole) {
		return err
	}
	file, err := project.OpenFile(path, s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	table, err := bulk.Read(ctx, rd.options(s), s.path, file)
	if err == nil {
		s.table, s.runs = table, table.Runs
	}
	return err
}

// readInBulk leaves the results of a large table or of gatehouse's JSON on disk, and reads any other file whole.
func (rd *Reader) readInBulk(ctx context.Context, s *source) {
	input, err := rd.folder.OpenInput(s.path)
	if err != nil {
		rd.readSource(s)
		return
	}
	defer input.Close()
	path := rd.folder.Abs(s.path)
	info, err := os.Stat(path)
	isFile := s.path != "-" && err == nil && info.Mode().IsRegular()
	if err := s.copyLongJSON(input, isFile); err != nil {
		s.err = text.InFile(s.name(), err)
		return
	}
	if s.copy != nil {
		path = fmt.Sprint("/dev/fd/", s.copy.Fd())
	} else if !isFile || info.Size() < bulkFrom {
		rd.readSource(s)
		return
	}
	switch err = rd.openLong(ctx, s, path); {
	case err == nil:
		// With the rows on disk the heap is small, so twice the default costs little memory and halves the collections.
		debug.SetGCPercent(200)
	case !errors.Is(err, formats.ErrReadWhole):
		s.err = err
	default:
		rd.readSource(s)
		if errors.Is(s.err, text.ErrTooLarge) {
			s.err = fmt.Errorf("%w\nA long table has no such limit, but as for %w", s.err, err)
		}
	}
}

// copyLongJSON unpacks to a temporary file what looks like a long file of gatehouse's JSON, if that is gzipped or comes
// from a pipe. It is read twice, and not in order.
func (s *source) copyLongJSON(input io.Reader, isFile bool) error {
	unzipped, zipped, err := text.Unzip(input)
	if isFile && (!zipped || err != nil) {
		return nil //nolint:nilerr // it is opened again, and then says what is wrong
	} else if err != nil {
		return err
	}
	content := bufio.NewReaderSize(unzipped, bulkFrom)
	head, err := content.Peek(bulkFrom) // a stream that has failed fails again when it is read
	if err != nil || !formats.MayBeLongJSON(head) {
		if !isFile {
			s.content = content
		}
		return nil
	}
	var size int64
	s.copy, err = durable.Unnamed(func(w io.Writer) (err error) {
		size, err = io.Copy(w, io.LimitReader(content, formats.MaxFileBytes+1))
		return err
	})
	switch {
	case size > formats.MaxFileBytes:
		return text.TooLarge(formats.MaxFileBytes)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return text.ErrCutOff
	case err != nil:
		return fmt.Errorf("cannot unpack it under TMPDIR: %w", err)
	}
	s.content = io.NewSectionReader(s.copy, 0, math.MaxInt64)
	return nil
}

func closeTables(sources []source) {
	for _, s := range sources {
		if table, ok := s.table.(*bulk.Table); ok {
			table.Close()
		}
		if s.copy != nil {
			_ = s.copy.Close() // it was only read
		}
	}
}

// wholeRuns lists a source's runs with all their results.
func (s source) wholeRuns() iter.Seq2[result.Run, error] {
	if s.table != nil {
		return s.table.Whole(s.runs)
	}
	return result.Each(s.runs)
}
