package formats

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"strconv"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Write writes runs as gatehouse's own JSON, which Read gives back unchanged.
func Write(w io.Writer, runs []result.Run) error { return WriteAll(w, result.Each(runs)) }

// WriteAll is Write for more runs than fit in memory.
func WriteAll(to io.Writer, runs iter.Seq2[result.Run, error]) error {
	w := &runWriter{Writer: bufio.NewWriterSize(to, 256<<10)}
	w.text("{\n \"gatehouse\": ", strconv.Itoa(jsonVersion), ",\n \"runs\": [")
	before, end := "\n  ", "]\n}\n"
	for run, err := range runs {
		if err == nil {
			w.text(before)
			err = w.writeRun(run)
		}
		if err != nil {
			return err
		}
		before, end = ",\n  ", "\n ]\n}\n"
	}
	w.text(end)
	return w.Flush()
}

// runWriter encodes a result's texts only if they are not those of the last run's result in its place.
type runWriter struct {
	*bufio.Writer
	last []encodedResult
}

// encodedResult is the JSON on either side of a result's value, samples and warm-up, and after the figures of its span.
type encodedResult struct {
	of                    result.Result
	start, end, afterSpan string
}

const spanFrom, spanTo = "\n      \"from\": ", ",\n      \"to\": "

func (w *runWriter) text(parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part) // the next Write or Flush reports it
	}
}

// around encodes a value at a depth, and cuts out the null that one of its keys has.
func around(value any, depth int, key string) (start, end string, err error) {
	var encoded bytes.Buffer
	err = display.WriteJSON(&encoded, value, " ")
	key = "\n \"" + key + "\": "
	start, end, _ = strings.Cut(strings.TrimSpace(encoded.String()), key+"null")
	indent := "\n" + strings.Repeat(" ", depth)
	return strings.ReplaceAll(start+key, "\n", indent), strings.ReplaceAll(end, "\n", indent), err
}

func (w *runWriter) writeRun(run result.Run) error {
	results := run.Results
	run.Results = nil
	start, end, err := around(run, 2, "results")
	w.last = append(w.last, make([]encodedResult, max(len(results)-len(w.last), 0))...)
	w.text(start, "[")
	for i := 0; i < len(results) && err == nil; i++ {
		if i > 0 {
			w.text(",")
		}
		err = w.writeResult(&results[i], &w.last[i])
	}
	w.text("\n   ]", end)
	return err
}

func (w *runWriter) writeResult(res *result.Result, e *encodedResult) (err error) {
	var span result.Span // stands for any
	if res.Span != span {
		span.To = 1
	}
	endsAlike := span == e.of.Span && res.Pruned == e.of.Pruned && res.Curve.Axis+e.of.Curve.Axis == "" && res.Curve.X == nil && e.of.Curve.X == nil
	if e.start == "" || !res.SharesTexts(&e.of) || !endsAlike {
		e.of = *res
		e.of.Value, e.of.Samples, e.of.Warmup, e.of.Span = nil, nil, nil, span
		if e.start, e.end, err = around(&e.of, 4, "value"); err != nil {
			return err
		}
		e.end, e.afterSpan, _ = strings.Cut(e.end, spanFrom+"0"+spanTo+"1")
	}
	line := append(append(w.AvailableBuffer(), "\n    "...), e.start...)
	if res.Value == nil {
		line = append(line, "null"...)
	} else {
		line = display.AppendNumber(line, *res.Value)
	}
	line = appendList(appendList(line, "samples", res.Samples), "warmup", res.Warmup)
	if line = append(line, e.end...); e.afterSpan != "" {
		line = display.AppendNumber(append(line, spanFrom...), res.Span.From)
		line = display.AppendNumber(append(line, spanTo...), res.Span.To)
	}
	_, err = w.Write(append(line, e.afterSpan...))
	return err
}

func appendList(line []byte, key string, numbers []float64) []byte {
	if len(numbers) == 0 {
		return line
	}
	line = append(line, ",\n     \""+key+"\": ["...)
	for _, number := range numbers {
		line = append(display.AppendNumber(append(line, "\n      "...), number), ',')
	}
	return append(line[:len(line)-1], "\n     ]"...)
}
