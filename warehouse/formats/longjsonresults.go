package formats

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"gatehouse/warehouse/result"
)

// resultReader decodes lists of results. Most differ from an earlier one only in their numbers, so it
// reads those itself, and gives the other members to encoding/json only the first time that it meets them.
type resultReader struct {
	layout Import
	known  map[string]*resultKind // by the text of those members
	before []*resultKind          // of the last run's results

	text, members []byte
	at            int
}

// resultKind is a result without its numbers.
type resultKind struct {
	members             string
	start               int // how much of the members stands before the first number
	written, normalized result.Result
	unit                result.Unit
}

const mostKinds = 50_000

// load puts a list into r.text, and goes to its first item.
func (r *resultReader) load(file io.ReaderAt, list jsonList) bool {
	size := int(list.to - list.from)
	if size > MaxFileBytes {
		return false
	}
	r.text, r.at = slices.Grow(r.text[:0], size)[:size], 1
	_, err := file.ReadAt(r.text, list.from)
	return err == nil
}

// read reports whether the results are valid, and plainly written.
func (r *resultReader) read(file io.ReaderAt, list jsonList) ([]result.Result, bool) {
	if !r.load(file, list) {
		return nil, false
	}
	results, values := make([]result.Result, list.count), make([]float64, list.count)
	r.before = append(r.before, make([]*resultKind, max(list.count-len(r.before), 0))...)
	for i := range results {
		if r.before[i] = r.readResult(&results[i], &values[i], r.before[i]); r.before[i] == nil || results[i].Check() != nil {
			return nil, false
		}
		if !r.take(',') {
			return results, i == len(results)-1 && r.take(']')
		}
	}
	return nil, false
}

// readResult returns the result's kind, or nil. It is quickest if that is the likely one.
func (r *resultReader) readResult(res *result.Result, room *float64, likely *resultKind) *resultKind {
	if !r.take('{') {
		return nil
	}
	if r.members = r.members[:0]; likely != nil && len(r.text)-r.at > likely.start && string(r.text[r.at:r.at+likely.start]) == likely.members[:likely.start] {
		r.members, r.at = append(r.members, likely.members[:likely.start]...), r.at+likely.start
	}
	var value *float64
	var samples, warmup []float64
	var span result.Span
	start := -1
	for more := true; more; more = r.take(',') {
		from := r.at
		name, ok := r.skipValue(), r.take(':')
		written := r.skipValue()
		switch string(name) {
		case `"value"`:
			if value = nil; ok && string(written) != "null" {
				value = room
				*value, ok = plainNumber(written)
			}
		case `"samples"`:
			samples, ok = plainNumbers(written, ok)
		case `"warmup"`:
			warmup, ok = plainNumbers(written, ok)
		case `"span"`:
			ok = ok && decodeStrictly(written, &span)
		default:
			r.members = append(append(r.members, r.text[from:r.at]...), ',')
			continue
		}
		if !ok {
			return nil
		} else if start < 0 {
			start = len(r.members)
		}
	}
	kind := r.kindOf(likely, max(start, 0))
	switch {
	case kind == nil || !r.take('}'):
		return nil
	case samples == nil && warmup == nil && value != nil && kind.normalized.Outcome == result.OK:
		*res, *value = kind.normalized, kind.unit.ToBase(*value)
		res.Value = value
	default:
		*res = kind.written
		res.Value, res.Samples, res.Warmup = value, samples, warmup
		res.Normalize()
	}
	res.Span = span
	return kind
}

func (r *resultReader) kindOf(likely *resultKind, start int) *resultKind {
	if likely != nil && likely.members == string(r.members) {
		return likely
	} else if kind := r.known[string(r.members)]; kind != nil || len(r.members) == 0 {
		return kind
	}
	kind := &resultKind{members: string(r.members), start: start}
	res := &kind.written
	if !decodeStrictly([]byte("{"+kind.members[:len(kind.members)-1]+"}"), res) || !utf8.Valid(r.members) {
		return nil
	}
	// encoding/json also takes keys in capitals.
	if tidy(res); res.Value != nil || res.Samples != nil || res.Warmup != nil || res.Span != (result.Span{}) || r.layout.adjust(res) != nil {
		return nil
	}
	kind.normalized, kind.unit = *res, result.ParseUnit(res.Unit)
	kind.normalized.Normalize()
	res.Params = kind.normalized.Params
	if len(r.known) >= mostKinds || r.known == nil {
		r.known = map[string]*resultKind{}
	}
	if len(res.Curve.X) == 0 { // a curve is large, and does not recur
		r.known[kind.members] = kind
	}
	return kind
}

func decodeStrictly(text []byte, into any) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into) == nil && int(decoder.InputOffset()) == len(text)
}

func (r *resultReader) skipSpace() {
	for r.at < len(r.text) && isSpace(r.text[r.at]) {
		r.at++
	}
}

func (r *resultReader) take(c byte) bool {
	if r.skipSpace(); r.at >= len(r.text) || r.text[r.at] != c {
		return false
	}
	r.at++
	return true
}

// skipValue returns the next value as it is written. It checks nothing.
func (r *resultReader) skipValue() []byte {
	r.skipSpace()
	from, depth, inString := r.at, 0, false
	for ; r.at < len(r.text); r.at++ {
		switch c := r.text[r.at]; {
		case inString && c == '\\':
			r.at++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{', c == '[':
			depth++
		case depth == 0 && (c == ',' || c == ':' || c == '}' || c == ']' || isSpace(c)):
			return r.text[from:r.at]
		case c == '}', c == ']':
			depth--
		}
	}
	r.at = len(r.text)
	return nil
}

func plainNumber(written []byte) (float64, bool) {
	number, err := strconv.ParseFloat(string(written), 64)
	return number, err == nil && json.Valid(written)
}

func plainNumbers(written []byte, ok bool) ([]float64, bool) {
	if !ok || len(written) < 2 || written[0] != '[' || written[len(written)-1] != ']' {
		return nil, ok && string(written) == "null"
	}
	items := bytes.TrimSpace(written[1 : len(written)-1])
	numbers := make([]float64, 0, 1+bytes.Count(items, []byte(",")))
	for item := range bytes.SplitSeq(items, []byte(",")) {
		number, isNumber := plainNumber(bytes.TrimSpace(item))
		if !isNumber {
			return numbers, len(items) == 0
		}
		numbers = append(numbers, number)
	}
	return numbers, true
}
