package symptoms

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result/signals"
)

// Describe words the worst source of the first few signals as one sentence.
// against names the norm, as in "in the baseline".
func Describe(readings []Reading, against string) string {
	const most = 3
	var told, clauses []string
	for _, r := range readings {
		if slices.Contains(told, r.Signal) || len(told) == most {
			continue
		}
		clause := r.Label
		if r.Source != signals.Host && r.Source != signals.TCP {
			clause += " on " + r.Source
		}
		clause += " " + r.verb() + " " + Format(r.Value, r.Signal)
		if r.Usual != nil {
			clause += ", against " + Format(*r.Usual, r.Signal) + " " + against
		}
		told, clauses = append(told, r.Signal), append(clauses, clause)
	}
	if len(clauses) == 0 {
		return ""
	}
	sentence := strings.Join(clauses, "; ") + "."
	first, size := utf8.DecodeRuneInString(sentence)
	return string(unicode.ToUpper(first)) + sentence[size:]
}

// verb agrees with the label, which for a signal that counts things is their name.
func (r Reading) verb() string {
	about, _ := signals.Describe(r.Signal)
	events := strings.HasSuffix(r.Signal, "_per_second") && !strings.HasSuffix(r.Signal, "_bytes_per_second") &&
		r.Signal != signals.Swapping && r.Signal != signals.TransmitWait
	things := slices.Contains([]string{signals.NVLinks, signals.OtherProcesses, signals.SharedFunctions}, r.Signal)
	if r.Label == about.Label && (events || things) {
		return "were"
	}
	return "was"
}

// Readings lists the symptoms' readings, then those that brought them on.
func Readings(found []Symptom) (readings []Reading) {
	for _, s := range found {
		readings = append(readings, s.Reading)
	}
	for _, s := range found {
		if s.Because != nil {
			readings = append(readings, *s.Because)
		}
	}
	return readings
}

// Format shows a signal's value in the unit that its name ends in.
func Format(value float64, signal string) string {
	for _, unit := range []struct {
		ending, base, after string
		scale               float64
	}{
		{"_ratio", "", "%", 100}, {"_bytes_per_second", "B/s", "", 1}, {"_per_second", "", "/s", 1}, {signals.MTU, "", "", 1},
		{"_bytes", "B", "", 1}, {"_hertz", "", " MHz", 1e-6}, {"_watts", "W", "", 1}, {"_celsius", "°C", "", 1}, {"_lanes", "lanes", "", 1},
	} {
		if strings.HasSuffix(signal, unit.ending) {
			return display.Value(value*unit.scale, unit.base) + unit.after
		}
	}
	return display.Value(value, "")
}
