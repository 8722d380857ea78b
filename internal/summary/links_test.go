package summary_test

import (
	"testing"

	"gatehouse/internal/summary"
)

func TestOnlyAHashOnTheWebGetsALink(t *testing.T) {
	const repository, first, second = "https://example.com/team/model/", "9400f1b", "c0ffee1"
	for _, c := range [][2]string{
		{summary.CommitAddress(repository, first), "https://example.com/team/model/commit/9400f1b"},
		{summary.RangeAddress(repository, first, second), "https://example.com/team/model/compare/9400f1b...c0ffee1"},
		{summary.CommitAddress(repository, "../../settings"), ""},
		{summary.RangeAddress(repository, first, "v1.2"), ""},
		{summary.CommitAddress("", first), ""},
		{summary.CommitAddress("javascript://example.com/%0Aalert(1)", first), ""},
		{summary.WebAddress("https://example.com/?a=(b) <c>"), "https://example.com/?a=%28b%29%20%3Cc%3E"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
