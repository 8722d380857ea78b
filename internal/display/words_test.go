package display

import "testing"

func TestNearestTakesASlipButNotAnotherWord(t *testing.T) {
	known := []string{"cat", "store", "gate", "ci", "sql", "batch", "batches", "setup", "max-attempts", "größe"}
	for word, want := range map[string]string{
		"gaet": "gate", "slq": "sql", "ciz": "ci", "CI": "ci", "bacth": "batch", "bathces": "batches", "stor": "store", "max_atempt": "max-attempts", "gröse": "größe",
		"fft": "", "port": "", "stop": "", "cp": "", "c": "", "": "", "test": "", "attempts": "",
	} {
		if got := Nearest(word, known); got != want {
			t.Errorf("%q is taken for %q, want %q", word, got, want)
		}
	}
}
