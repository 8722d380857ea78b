package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gatehouse/internal/display"
)

// elsewhere gives, for what other tools call a setting, its names here.
var elsewhere = map[string][]string{
	"batch_size": {"batch", "batches"}, "batch_sizes": {"batch", "batches"},
	"seq_len": {"length", "lengths"}, "sequence_length": {"length", "lengths"},
	"dtype": {"type", "types"}, "precision": {"type", "types"},
	"world_size": {"ranks"}, "nproc_per_node": {"ranks"}, "num_gpus": {"ranks"},
	"lr": {"learning_rate"}, "bucket_cap_mb": {"bucket_mb"}, "steps": {"iterations"},
	"threshold": {"severity"}, "warehouse": {"db"},
	"strategy": {"mode", "matrix"}, "run": {"command"}, "environment": {"env"},
	"max_concurrency": {"concurrency"}, "request_rate": {"rate"}, "num_prompts": {"requests"}, "max_tokens": {"output_tokens"}, "base_url": {"url"},
}

// meant returns the known name that an unknown one probably stands for, or "".
func meant(written string, known []string) string {
	for _, name := range elsewhere[keyName(written)] {
		if slices.Contains(known, name) {
			return name
		}
	}
	return display.Nearest(written, known)
}

func nameHint(written string, known []string) string {
	return display.Hint(cmp.Or(meant(written, known), written), known)
}

// keyHint also knows a key that is right but wrongly indented.
func keyHint(written string, known []string) string {
	places := strings.Join(homes()[keyName(written)], " or ")
	switch {
	case places == "":
		return nameHint(written, known)
	case meant(written, known) == "":
		return "move it " + places
	}
	return nameHint(written, known) + " If not, move it " + places
}

// homes says of each key where in the file it can stand.
var homes = sync.OnceValue(func() map[string][]string {
	found := map[string][]string{"include": {`under "matrix"`}, "exclude": {`under "matrix"`}}
	seen := map[reflect.Type]bool{}
	var walk func(t reflect.Type, place string)
	walk = func(t reflect.Type, place string) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || seen[t] {
			return
		}
		seen[t] = true
		if t == reflect.TypeFor[Suite]() {
			place = "into a suite"
		}
		for _, field := range reflect.VisibleFields(t) {
			if key := field.Tag.Get("yaml"); key != "" {
				found[key] = append(found[key], place)
				walk(field.Type, fmt.Sprintf("under %q", key))
			}
		}
	}
	walk(reflect.TypeFor[File](), "to the top of gatehouse.yaml")
	return found
})
