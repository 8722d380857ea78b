package formats_test

import "testing"

func TestEveryRunOfAListIsRead(t *testing.T) {
	const run = `{"results": [{"benchmark": "step", "unit": "ms", "value": 1}]}`
	for _, list := range []string{"[" + run + ",\n" + run + "]", "[" + run + ", " + run + "]", "[\n " + run + "\n ," + run + "\n]"} {
		if runs := read(t, list); len(runs) != 2 {
			t.Errorf("read %d runs from %s", len(runs), list)
		}
	}
}
