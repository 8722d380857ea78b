package main

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestAPipeIsCutIntoStatements(t *testing.T) {
	for input, want := range map[string][]string{
		"a; b":                      {"a", "b"},
		"\ufeffa\r\nb;\r\n":         {"a\nb"},
		`a ';' ";" $$;$$; b`:        {`a ';' ";" $$;$$`, "b"},
		"a /* ; */ -- ;\n; -- end":  {"a /* ; */ -- ;"},
		"a 'one;\nquit\nstring'; ;": {"a 'one;\nquit\nstring'"},
		".tables\nquit\nb":          {"SHOW TABLES"},
		"help\n.help\na":            {"a"},
		"a; wrong; b":               {"a", "wrong"},
	} {
		var got []string
		err := runStatements(strings.NewReader(input), io.Discard, func(statement string) error {
			if got = append(got, strings.TrimSpace(statement)); got[len(got)-1] == "wrong" {
				return errors.ErrUnsupported
			}
			return nil
		})
		if !slices.Equal(got, want) || (err != nil) != slices.Contains(want, "wrong") {
			t.Errorf("%q gives %q (%v), want %q", input, got, err, want)
		}
	}
}
