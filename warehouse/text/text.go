// Package text turns a file's bytes into lines of UTF-8, takes launchers' and CI systems' additions off a log,
// reads dates, and makes errors that point at a line.
package text

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

var (
	// ErrNotText is the error for a binary file.
	ErrNotText = errors.New("this is not a text file: save it as UTF-8, export a spreadsheet as CSV, and unpack an archive first")
	// ErrCutOff is the error for a gzipped file that ends too soon.
	ErrCutOff = errors.New("cannot unzip: the file is cut off: copy it again")
	// ErrNotUTF8 is the error for a line in another encoding.
	ErrNotUTF8 = errors.New("this line is not valid text: save it as UTF-8")
)

// Read returns r's content as UTF-8 with plain newlines and no terminal colours, with every line at its number.
// It undoes gzip and honours a byte-order mark. It refuses more than limit bytes, and bytes that are not UTF-8.
func Read(r io.Reader, limit int64) (string, error) {
	content, err := ReadLog(r, limit)
	if lines := InvalidLines(content); lines != nil {
		return "", Errorf(lines[0], "%w", ErrNotUTF8)
	}
	return content, err
}

// ReadLog is Read, but leaves bytes that are not UTF-8 as they are.
func ReadLog(r io.Reader, limit int64) (string, error) {
	raw, _, err := Unzip(r)
	if err != nil {
		return "", err
	}
	source := bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
	// A binary file is refused by its start, however large it is.
	head, err := source.Peek(source.Size())
	if bytes.IndexByte(head, 0) >= 0 {
		return "", notText(string(head))
	} else if err != nil && !errors.Is(err, io.EOF) {
		return "", readError(err)
	}
	content, err := readAll(source, limit)
	if err != nil {
		return "", err
	}
	if strings.IndexByte(content, 0) >= 0 {
		return "", notText(content)
	}
	return plain(content), nil
}

// InvalidLines returns the numbers of the lines that are not UTF-8.
func InvalidLines(content string) (numbers []int) {
	if utf8.ValidString(content) {
		return nil
	}
	for number, line := range Lines(content) {
		if !utf8.ValidString(line) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// notText tells a binary file from a log with NUL bytes in it, such as a crash or a second writer leaves.
func notText(content string) error {
	before, _, _ := strings.Cut(content, "\x00")
	if !strings.Contains(before, "\n") || !utf8.ValidString(before) {
		return ErrNotText
	}
	return &lineError{LineAt(content, len(before)), nulError{}}
}

type nulError struct{}

func (nulError) Is(target error) bool { return target == ErrNotText }

func (nulError) Error() string {
	return `the text has NUL bytes here, so some of it may be lost: check it, and remove them with tr -d '\000'`
}

var (
	lineEnd = regexp.MustCompile(`\r+\n|\r`)
	// Colours and cursor movements, links and window titles, and the character set that `tput sgr0` selects.
	escape = regexp.MustCompile(`\x1b(?:\[[0-9;:?]*[A-Za-z]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)`)
)

func plain(content string) string {
	// Files joined with cat carry a mark in the middle too.
	content = strings.ReplaceAll(content, "\ufeff", "")
	content = strings.TrimSuffix(content, "\x1a") // the end-of-file mark of DOS tools
	if content = strings.ReplaceAll(content, "\r\n", "\n"); strings.Contains(content, "\r") {
		content = lineEnd.ReplaceAllString(content, "\n")
	}
	if strings.Contains(content, "\x1b") {
		content = escape.ReplaceAllString(content, "")
	}
	// Text pasted from a web page has no-break spaces, and macOS splits "é" in two.
	return norm.NFC.String(strings.ReplaceAll(content, "\u00a0", " "))
}

// Unzip undoes gzip, if r has it.
func Unzip(r io.Reader) (_ io.Reader, zipped bool, _ error) {
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, readError(err)
	}
	if !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return buffered, false, nil
	}
	inner, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, true, fmt.Errorf("cannot unzip: %w", err)
	}
	return inner, true, nil
}

func readError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutOff
	}
	return fmt.Errorf("cannot read: %w", err)
}

// readAll reads in pieces, so that input past the limit is refused without ever being copied.
func readAll(r io.Reader, limit int64) (string, error) {
	var pieces []string
	buffer, total := make([]byte, 32<<10), int64(0)
	for {
		n, err := r.Read(buffer)
		if total += int64(n); total > limit {
			return "", TooLarge(limit)
		}
		pieces = append(pieces, string(buffer[:n]))
		switch {
		case errors.Is(err, io.EOF):
			return strings.Join(pieces, ""), nil
		case err != nil:
			return "", readError(err)
		}
	}
}

// ErrTooLarge is wrapped by the errors of TooLarge.
var ErrTooLarge = errors.New("larger than the limit")

// TooLarge is the error for input of more than limit bytes.
func TooLarge(limit int64) error {
	return fmt.Errorf("%w of %s: split it", ErrTooLarge, humanize.IBytes(uint64(limit)))
}
