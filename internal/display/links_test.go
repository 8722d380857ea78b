package display_test

import (
	"testing"

	"gatehouse/internal/display"
)

func TestOnlyAHashOnTheWebGetsALink(t *testing.T) {
	const repository, first, second = "https://example.com/team/model/", "9400f1b", "c0ffee1"
	for _, c := range [][2]string{
		{display.CommitAddress(repository, first), "https://example.com/team/model/commit/9400f1b"},
		{display.RangeAddress(repository, first, second), "https://example.com/team/model/compare/9400f1b...c0ffee1"},
		{display.CommitAddress(repository, "../../settings"), ""},
		{display.RangeAddress(repository, first, "v1.2"), ""},
		{display.CommitAddress("", first), ""},
		{display.CommitAddress("javascript://example.com/%0Aalert(1)", first), ""},
		{display.WebAddress("https://example.com/?a=(b) <c>"), "https://example.com/?a=%28b%29%20%3Cc%3E"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
