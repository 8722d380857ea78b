package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// Blocks gives what Read returns, in pieces of whole lines of about size bytes.
// It ends with an error at a line of more than longest bytes.
func Blocks(r io.Reader, size, longest int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		source, err := decoded(r)
		var buffer []byte
		for err == nil {
			if len(buffer) > longest {
				err = errors.New("a line is too long")
				break
			}
			buffer, err = fill(source, buffer, size)
			end := bytes.LastIndexByte(buffer, '\n') + 1
			if errors.Is(err, io.EOF) {
				end = len(buffer)
			}
			if bytes.IndexByte(buffer, 0) >= 0 {
				err = ErrNotText
			} else if end > 0 && !yield(plainBlock(buffer[:end]), nil) {
				return
			}
			buffer = buffer[:copy(buffer, buffer[end:])]
		}
		if !errors.Is(err, io.EOF) {
			yield("", err)
		}
	}
}

func decoded(r io.Reader) (io.Reader, error) {
	source, err := unzipped(r)
	if err != nil {
		return nil, err
	}
	head, _ := source.Peek(source.Size())
	if wide := wideEncodingOf(head); wide != nil {
		return wide.NewDecoder().Reader(source), nil
	}
	return source, nil
}

// fill is not io.ReadFull, whose error for a short read is also gzip's for a file that is cut off.
func fill(r io.Reader, buffer []byte, more int) ([]byte, error) {
	buffer = slices.Grow(buffer, more)
	for end := len(buffer) + more; len(buffer) < end; {
		n, err := r.Read(buffer[len(buffer):end])
		buffer = buffer[:len(buffer)+n]
		if err != nil {
			return buffer, fmt.Errorf("cannot read: %w", err)
		}
	}
	return buffer, nil
}

func plainBlock(block []byte) string {
	content := string(block)
	if isASCII(block) && !strings.Contains(content, "\x1b") && !strings.HasSuffix(content, "\x1a") {
		if unix := strings.ReplaceAll(content, "\r\n", "\n"); !strings.Contains(unix, "\r") {
			return unix
		}
	}
	return plain(asUTF8(content))
}

func isASCII(data []byte) bool {
	var bits uint64
	for ; len(data) >= 8; data = data[8:] {
		bits |= binary.LittleEndian.Uint64(data)
	}
	for _, b := range data {
		bits |= uint64(b)
	}
	return bits&0x8080808080808080 == 0
}
