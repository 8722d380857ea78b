package text_test

import (
	"strings"
	"testing"

	"gatehouse/warehouse/text"
)

func TestOnlyAByteOrderMarkChangesTheEncoding(t *testing.T) {
	for content, want := range map[string]string{
		"\xef\xbb\xbfµs\r\n":       "µs\n",
		"\xff\xfe\xb5\x00s\x00":    "µs",
		"\xfe\xff\x00\xb5\x00s":    "µs",
		"a\n\xb5s\n":               "file:2: this line is not valid text: save it as UTF-8",
		"\xef\xbb\xbfa\n\n\xb5s\n": "file:3: this line is not valid text: save it as UTF-8",
		"m\x00s\x00":               "file: " + text.ErrNotText.Error(),
	} {
		got, err := text.Read(strings.NewReader(content), 100)
		if err != nil {
			got = text.InFile("file", err).Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}
