package display

import (
	"strings"
	"testing"
)

func TestTextStaysTextInEveryFormat(t *testing.T) {
	columns, rows := []string{"name", "name"}, [][]any{{"=1+2", -1.5}, {"a|<b>", nil}}
	for format, want := range map[string]string{
		"table":    " name  │ name\n───────┼──────\n =1+2  │ -1.5\n a|<b> │ NULL\n",
		"csv":      "name,name\n'=1+2,-1.5\na|<b>,\n",
		"json":     `[{"name":"=1+2","name_1":-1.5},` + "\n" + `{"name":"a|<b>","name_1":null}]` + "\n",
		"markdown": "| `name` | `name` |\n|---|---|\n| `=1+2` | -1.5 |\n| `a\\|<b>` |  |\n",
	} {
		var got strings.Builder
		if err := WriteTable(&got, format, columns, rows); err != nil || got.String() != want {
			t.Errorf("%s: got (%v)\n%s\nwant\n%s", format, err, &got, want)
		}
	}
}
