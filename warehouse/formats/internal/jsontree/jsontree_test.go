package jsontree_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"gatehouse/warehouse/formats/internal/jsontree"
)

func TestValuesAmongOtherOutput(t *testing.T) {
	values, err := jsontree.Find("[INFO] start\n{'loss': 1}\n{\"a\": [1, NaN, \"2\", -Infinity,], \"b\\n\": \"\\u00b5\"} {\"c\": null}\n[{}, {\"d\": 12")
	if len(values) != 3 || !errors.Is(err, jsontree.ErrCutOff) {
		t.Fatalf("got %d values and %v", len(values), err)
	}
	last := values[2].Items()[1]
	if got := fmt.Sprintln(values[0].Get("a").Numbers(), values[0].Get("b\n").Text(), values[1].Has("c"), last.Unfinished(), last.Has("d")); got != "[1 2] µ true true false\n" {
		t.Errorf("got %s", got)
	}
}

// FuzzFind holds the parser against encoding/json.
func FuzzFind(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, {"b": "c\"\\"}], "d": null, "e": true}`)
	f.Add("{\"a\": 1\n{\"b\": 2}")
	f.Fuzz(func(t *testing.T, content string) {
		values, err := jsontree.Find(content)
		for _, value := range values {
			walk(value)
		}
		isObject := strings.HasPrefix(content, `{"`) && json.Valid([]byte(content)) && !strings.Contains(content, "\r")
		if isObject && strings.Count(content, "[")+strings.Count(content, "{") < jsontree.MaxDepth {
			if err != nil || len(values) != 1 || values[0].Raw() != strings.TrimSpace(content) {
				t.Fatalf("got %d values and %v", len(values), err)
			}
		}
	})
}

func walk(v jsontree.Value) {
	v.Number()
	for _, item := range v.Items() {
		walk(item)
	}
	for _, field := range v.Fields() {
		walk(field)
	}
}
