package config

import (
	"fmt"
	"reflect"
	"sync"

	"gatehouse/runners/strictyaml"
	"gatehouse/runners/suitefile"
)

// homes says of each key where in the file it can stand.
var homes = sync.OnceValue(func() map[string][]string {
	found := map[string][]string{"include": {`under "matrix"`}, "exclude": {`under "matrix"`}}
	seen := map[reflect.Type]bool{}
	var walk func(t reflect.Type, place string)
	walk = func(t reflect.Type, place string) {
		if t = strictyaml.Element(t); t.Kind() != reflect.Struct || seen[t] {
			return
		}
		seen[t] = true
		if t == reflect.TypeFor[suitefile.Suite]() {
			place = "into a suite"
		}
		for _, field := range strictyaml.Fields(t) {
			found[field.Key] = append(found[field.Key], place)
			walk(field.Type, fmt.Sprintf("under %q", field.Key))
		}
	}
	walk(reflect.TypeFor[File](), "to the top of gatehouse.yaml")
	return found
})
