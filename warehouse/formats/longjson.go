package formats

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"unicode/utf8"

	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// LongJSON reads a large file of gatehouse's own JSON one run at a time. Read gets to see it with only the first
// result and reading of each run. Whatever is unusual about the others is left to Read too, which then takes the whole file.
type LongJSON struct {
	// Runs are those that Read would return, but each has just one of its results: one that worked, if there is any.
	Runs []result.Run

	path  string
	in    *input
	lists []runLists
}

// runLists are a run's two long lists. Either may be zero.
type runLists struct {
	at                 int64 // where the run starts
	results, telemetry jsonList
}

// jsonList is where a list stands in the file, with its brackets.
type jsonList struct {
	from, to int64
	count    int
}

// LongJSON starts to read the regular file at path. The error wraps ErrReadWhole for a file that only Read can take.
func (o Options) LongJSON(name, path string) (*LongJSON, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readWhole(err.Error())
	}
	defer file.Close()
	outline, lists, isPlain := outlineOf(file)
	l := &LongJSON{path: path, in: newInput(name, outline, o), lists: lists}
	if isPlain && text.InvalidLines(outline) == nil && !matchesOwnPattern(l.in) && isOwnJSON(l.in) {
		l.Runs, _ = ownJSON.read(l.in) // Read gives the error, with its line
	}
	if len(l.Runs) == 0 || len(l.Runs) != len(lists) {
		return nil, readWhole("it is not gatehouse's JSON alone, plain and valid")
	}
	if hasTooMany(lists) {
		return nil, text.InFile(name, repeats.ErrTooMany)
	}
	reader := &resultReader{layout: l.in.layout}
	for i, run := range l.Runs {
		if run.Results[0].Outcome != result.OK {
			results, ok := reader.read(file, lists[i].results)
			if !ok {
				return nil, readWhole("its results are unusual")
			}
			run.Results[0] = results[max(slices.IndexFunc(results, func(res result.Result) bool { return res.Outcome == result.OK }), 0)]
		}
	}
	return l, nil
}

// MayBeLongJSON reports whether a file that starts so is worth a call of LongJSON.
func MayBeLongJSON(start []byte) bool {
	return bytes.Contains(start, []byte(`"results"`)) && bytes.Contains(start, []byte(`"benchmark"`))
}

func hasTooMany(lists []runLists) bool {
	return slices.ContainsFunc(lists, func(run runLists) bool { return run.results.count > repeats.MaxSeries })
}

// Whole lists runs, which are l.Runs or copies of them, each with all its results.
func (l *LongJSON) Whole(runs []result.Run) iter.Seq2[result.Run, error] {
	return func(yield func(result.Run, error) bool) {
		file, err := os.Open(l.path)
		if err != nil {
			yield(result.Run{}, err)
			return
		}
		defer file.Close()
		reader := &resultReader{layout: l.in.layout}
		var whole []result.Run
		for i, run := range runs {
			ok := false
			if whole == nil {
				run.Results, ok = reader.read(file, l.lists[i].results)
			}
			if readings := l.lists[i].telemetry; ok && readings.count > 1 {
				run.Telemetry = nil
				ok = reader.load(file, readings) && decodeStrictly(reader.text, &run.Telemetry) && utf8.Valid(reader.text)
			}
			if !ok && whole == nil {
				if whole, err = l.in.options.Read(l.in.name, io.NewSectionReader(file, 0, math.MaxInt64)); err == nil && len(whole) != len(runs) {
					err = fmt.Errorf("%s changed while it was being read", l.in.name)
				}
			}
			if !ok && err == nil {
				run.Results, run.Telemetry = whole[i].Results, whole[i].Telemetry
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// outliner copies JSON without all but the first item of each list of results or of telemetry.
type outliner struct {
	outline []byte
	lists   []runLists

	offset            int64
	depth             int
	opened            [4]int64  // where the outer objects start, by their depth
	list              *jsonList // the one that is being cut
	listDepth         int       // its depth; 0 outside one
	runDepth          int
	inString, escaped bool
	skipping          bool
}

// outlineOf reports whether the text is nothing but JSON, with its runs all at one depth.
func outlineOf(r io.Reader) (outline string, lists []runLists, isPlain bool) {
	var o outliner
	chunk := make([]byte, 256<<10)
	for {
		n, err := io.ReadFull(r, chunk)
		mayBeOwn := o.offset > 0 || MayBeLongJSON(chunk[:n])
		if !mayBeOwn || !o.scan(chunk[:n]) {
			return "", nil, false
		}
		if err != nil {
			return string(o.outline), o.lists, o.depth == 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
		}
	}
}

var isStructural = [256]bool{'"': true, '\\': true, '{': true, '}': true, '[': true, ']': true, ',': true}

func (o *outliner) scan(chunk []byte) bool {
	copied := 0 // how much of the chunk is in the outline, or left out
	for i, c := range chunk {
		switch {
		case o.escaped:
			o.escaped = false
		case !isStructural[c]:
			if o.depth == 0 && !isSpace(c) {
				return false
			}
		case c == '"':
			o.inString = !o.inString
		case o.inString:
			o.escaped = c == '\\'
		case c == '{', c == '[':
			if o.depth++; 0 < o.depth && o.depth < len(o.opened) {
				o.opened[o.depth] = o.offset + int64(i)
			}
			if c == '[' && o.listDepth == 0 {
				o.outline, copied = append(o.outline, chunk[copied:i]...), i
				if !o.enterList(o.offset + int64(i)) {
					return false
				}
			}
		case c == '}', c == ']':
			if o.depth == o.listDepth && o.depth > 0 {
				if o.skipping {
					copied = i
				}
				o.list.to, o.listDepth, o.skipping = o.offset+int64(i)+1, 0, false
			}
			o.depth--
		case c == ',' && o.depth == o.listDepth && o.depth > 0:
			if o.list.count++; !o.skipping {
				o.outline, o.skipping = append(o.outline, chunk[copied:i]...), true
			}
		}
	}
	if o.offset += int64(len(chunk)); !o.skipping {
		o.outline = append(o.outline, chunk[copied:]...)
	}
	return len(o.outline) <= MaxFileBytes
}

// enterList takes note of a list if it is one of results or of telemetry.
func (o *outliner) enterList(offset int64) bool {
	before := bytes.TrimRight(o.outline, ": \t\r\n")
	isOfResults := bytes.HasSuffix(before, []byte(`"results"`))
	if !isOfResults && !bytes.HasSuffix(before, []byte(`"telemetry"`)) {
		return true
	}
	if o.runDepth = cmp.Or(o.runDepth, o.depth); o.depth != o.runDepth || o.depth < 2 || o.depth > len(o.opened) {
		return false
	}
	if at := o.opened[o.depth-1]; o.lists == nil || o.lists[len(o.lists)-1].at != at {
		o.lists = append(o.lists, runLists{at: at})
	}
	run := &o.lists[len(o.lists)-1]
	if o.list = &run.telemetry; isOfResults {
		o.list = &run.results
	}
	*o.list, o.listDepth = jsonList{from: offset, count: 1}, o.depth
	return true
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }
