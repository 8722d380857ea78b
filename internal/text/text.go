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

// Read returns r's content as UTF-8 with plain newlines. It undoes gzip,
// byte-order marks, UTF-16, Windows-1252 and terminal colours, and keeps every
// line at its number. It refuses more than limit bytes.
func Read(r io.Reader, limit int64) (string, error) {
	data, err := readUnzipped(r, limit)
	if err != nil {
		return "", err
	}
	if decoding := encodingOf(data); decoding != nil {
		if data, err = decoding.NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("cannot decode the text (%w): save it as UTF-8", err)
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("this is not a text file: export a spreadsheet as CSV, and unpack an archive first")
	}
	// Files joined with cat carry a mark in the middle too.
	content := strings.ReplaceAll(string(data), "\ufeff", "")
	content = strings.TrimSuffix(content, "\x1a") // the end-of-file mark of DOS tools
	if strings.Contains(content, "\r") {
		content = lineEnd.ReplaceAllString(content, "\n")
	}
	if strings.Contains(content, "\x1b") {
		content = colour.ReplaceAllString(content, "")
	}
	// Text pasted from a web page has no-break spaces, and macOS splits "é" in two.
	return norm.NFC.String(strings.ReplaceAll(content, "\u00a0", " ")), nil
}

var (
	lineEnd = regexp.MustCompile(`\r+\n|\r`)
	colour  = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
)

func readUnzipped(r io.Reader, limit int64) ([]byte, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("cannot unzip: %w", err)
		}
		r = unzipped
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read: %w", err)
	}
	if int64(len(data)) > limit {
		return nil, TooLarge(limit)
	}
	return data, nil
}

// TooLarge is the error for input of more than limit bytes.
func TooLarge(limit int64) error {
	return fmt.Errorf("larger than the limit of %s: split it", humanize.IBytes(uint64(limit)))
}

// encodingOf returns nil for UTF-8.
func encodingOf(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	long := len(data) >= 4
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), long && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xfe\xff"), long && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		return charmap.Windows1252
	}
	return nil
}
