package runners

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"gatehouse/native"
	"gatehouse/runners/host"
	"gatehouse/runners/internal/gpulock"
)

// cards has the UUID of each visible GPU that the suite may use, and "" for the others.
func (t task) cards() []string {
	devices := host.GPUs().Visible(t.environment)
	// The native suites use one card, but for collectives. Of any other nothing is known.
	usesOne := slices.Contains(native.Suites(), t.Builtin) && t.Builtin != "collectives"
	chosen, _ := strconv.Atoi(strings.TrimPrefix(t.Device, "cuda:"))
	cards := make([]string, len(devices))
	for index, device := range devices {
		if t.Device != "cpu" && t.Group.Transport != "mpi" && (!usesOne || index == chosen) {
			cards[index] = device.ID
		}
	}
	return cards
}

// lockGPUs keeps its locks in /tmp, not TMPDIR, which CI runners set for each job.
func lockGPUs(ctx context.Context, request gpulock.Request) (release func(), err error) {
	request.Folder = cmp.Or(os.Getenv("GATEHOUSE_GPU_LOCKS"), "/tmp")
	request.Cards = slices.DeleteFunc(slices.Clone(request.Cards), func(card string) bool { return card == "" || request.Folder == "off" })
	return gpulock.Take(ctx, request)
}
