package formats

import (
	"fmt"
	"regexp"

	"gatehouse/warehouse/result"
)

var nicCounters = regexp.MustCompile(`\A\s*(?:NIC statistics:\s+)?(?:[\w\[\].-]+: \d+\s+){8}`)

func isEthtool(in *input) bool {
	return in.has("rx_") && in.has("tx_") && nicCounters.MatchString(in.log())
}

func refuseEthtool(*input) ([]result.Run, error) {
	return nil, fmt.Errorf("%w: these are a network card's counters since it started, not a benchmark's results; "+
		"gatehouse profile records them around a command", ErrUnknownFormat)
}
