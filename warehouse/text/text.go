// Package text reads files as people really save them, and points at lines in them.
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
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/unicode/norm"
)

// ErrNotText is the error for a binary file.
var ErrNotText = errors.New("this is not a text file: export a spreadsheet as CSV, and unpack an archive first")

// Read returns r's content as UTF-8 with plain newlines. It undoes gzip,
// byte-order marks, UTF-16, Windows-1252 and terminal colours, and keeps every
// line at its number. It refuses more than limit bytes.
func Read(r io.Reader, limit int64) (string, error) {
	source, err := unzipped(r)
	if err != nil {
		return "", err
	}
	head, _ := source.Peek(source.Size())
	wide := wideEncodingOf(head)
	if wide == nil && bytes.IndexByte(head, 0) >= 0 {
		return "", notText(string(head))
	}
	content, err := readAll(source, limit)
	if err != nil {
		return "", err
	}
	if wide != nil {
		if content, err = wide.NewDecoder().String(content); err != nil {
			return "", fmt.Errorf("cannot decode the text (%w): save it as UTF-8", err)
		}
	}
	if strings.IndexByte(content, 0) >= 0 {
		return "", notText(content)
	}
	return plain(asUTF8(content)), nil
}

// notText tells a binary file from a log with a hole in it, such as a crash or a second writer leaves.
func notText(content string) error {
	before, _, _ := strings.Cut(content, "\x00")
	if !strings.Contains(before, "\n") || !utf8.ValidString(before) {
		return ErrNotText
	}
	return &lineError{LineAt(content, len(before)), holeError{}}
}

type holeError struct{}

func (holeError) Is(target error) bool { return target == ErrNotText }

func (holeError) Error() string {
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

// asUTF8 takes each byte that is not UTF-8 for Windows-1252, so that one stray byte in a log does not garble its "µs".
func asUTF8(content string) string {
	if utf8.ValidString(content) {
		return content
	}
	var valid strings.Builder
	for i, r := range content {
		if r == utf8.RuneError && !strings.HasPrefix(content[i:], "\ufffd") {
			r = charmap.Windows1252.DecodeByte(content[i])
		}
		valid.WriteRune(r)
	}
	return valid.String()
}

func unzipped(r io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("cannot read: %w", err)
	}
	if !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return buffered, nil
	}
	inner, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("cannot unzip: %w", err)
	}
	return bufio.NewReader(inner), nil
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
		case errors.Is(err, io.ErrUnexpectedEOF):
			return "", errors.New("cannot unzip: the file is cut off: copy it again")
		case err != nil:
			return "", fmt.Errorf("cannot read: %w", err)
		}
	}
}

// ErrTooLarge is wrapped by the errors of TooLarge.
var ErrTooLarge = errors.New("larger than the limit")

// TooLarge is the error for input of more than limit bytes.
func TooLarge(limit int64) error {
	return fmt.Errorf("%w of %s: split it", ErrTooLarge, humanize.IBytes(uint64(limit)))
}

// wideEncodingOf returns nil unless a file that starts so is UTF-16 or UTF-32.
func wideEncodingOf(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	long := len(data) >= 4
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), long && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"), long && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}
