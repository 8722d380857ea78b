package analysis

import (
	"cmp"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result/signals"
)

// Name is a signal of a source in words: "thermal throttling on gpu0".
func Name(source, signal string) string {
	about, _ := comparison(signal)
	label := cmp.Or(about.Label, signal)
	if source == signals.Host || source == signals.TCP || source == StepSource {
		return label
	}
	return label + " on " + source
}

// Figure is a value of a signal with its unit.
func Figure(signal string, value float64) string {
	plain := display.Scale{Divisor: 1}.Number
	switch ends := func(suffix string) bool { return strings.HasSuffix(signal, suffix) }; {
	case signal == signals.MTU:
		return plain(value)
	case ends("_ratio"):
		return plain(float64(int(1000*value+0.5))/10) + "%"
	case ends("_bytes_per_second"):
		return display.Value(value, "B/s")
	case ends("_per_second"):
		return plain(value) + "/s"
	case ends("_bytes"):
		return display.Value(value, "B")
	case ends("_seconds"):
		return display.Value(value, "s")
	case ends("_hertz"):
		return plain(value/1e6) + " MHz"
	case ends("_celsius"):
		return plain(value) + " °C"
	case ends("_watts"):
		return plain(value) + " W"
	case ends("_joules"):
		return plain(value/3600) + " Wh"
	case ends("_cores"):
		return plain(float64(int(100*value+0.5))/100) + " cores"
	}
	return plain(value)
}
