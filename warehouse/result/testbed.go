package result

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Device is one GPU that a run could use.
type Device struct {
	Model string `json:"model"`
	Host  string `json:"host,omitempty"` // set where a run spans hosts
	ID    string `json:"id,omitempty"`   // a UUID, or else a bus address
}

// Testbed is a kind of hardware. It holds no host name and no software
// version, so that neither a new runner nor a new driver starts a new history.
type Testbed struct {
	Devices []Device
	CPU     string // the model name
	Cores   int
}

var modelNoise = regexp.MustCompile(`(?i)\((R|TM)\)|@|\b(NVIDIA|CPU|Processor)\b`)

// Name is the name under which runs on this hardware are stored, such as
// "8x H100 80GB HBM3, Xeon Platinum 8480+". The CPU is left out where it is
// not known, as in a GPU tool's log, and cores count only without a GPU.
func (t Testbed) Name() string {
	tidy := func(model string) string {
		return strings.Join(strings.Fields(modelNoise.ReplaceAllString(model, " ")), " ")
	}
	if len(t.Devices) == 0 {
		return strings.TrimSpace(fmt.Sprintf("%d-core %s", t.Cores, tidy(t.CPU)))
	}
	counts, hosts := map[string]int{}, map[string]bool{}
	for _, device := range t.Devices {
		counts[tidy(device.Model)]++
		hosts[device.Host] = true
	}
	var parts []string
	for _, model := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%dx %s", counts[model], model))
	}
	name := strings.Join(parts, " + ")
	if len(hosts) > 1 {
		name += fmt.Sprintf(" on %d hosts", len(hosts))
	}
	if t.CPU != "" {
		name += ", " + tidy(t.CPU)
	}
	return name
}
