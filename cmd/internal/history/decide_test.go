package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/project/projecttest"
	"gatehouse/warehouse/result"
)

func TestADecisionWithNoEffectIsRefused(t *testing.T) {
	repo := projecttest.New(t, "")
	unmeasured, measured := repo.Git("rev-parse", "HEAD"), repo.Commit("a", "")
	repo.Commit("b", "")
	settings, place, storage := repo.Open(project.Labels{})
	_, err := storage.StoreRuns(t.Context(), result.Run{Testbed: "rig", Host: "gpu-1", Role: result.Mainline, Branch: "main", Commit: measured, Time: time.Now().Add(-time.Hour),
		Results: []result.Result{{Series: result.Series{Benchmark: "train", Metric: "time"}, Unit: "s", Better: result.Lower, Outcome: result.OK, Value: new(2.0)}}})
	if err != nil {
		t.Fatal(err)
	}
	main, train := Of(repo.Log, place, storage, settings.Policy()), result.Selector{Benchmark: "train"}
	for want, d := range map[string]result.Decision{
		"Pinned 1 series to their level at " + result.ShortCommit(measured): {Kind: result.Pin, Commit: "HEAD"},
		"no mainline run at or before":                                      {Kind: result.Pin, Commit: unmeasured},
		"up to 12% in 1 series (time)":                                      {Kind: result.Accept, Selector: train, Percent: 12},
		"no series with a baseline matches":                                 {Kind: result.Accept, Selector: result.Selector{Benchmark: "serve"}},
		"is in the past":                                                    {Kind: result.Mute, Selector: train},
		"a different new one":                                               {Kind: result.Rename, Selector: train, NewName: "train"},
		"1 so far, and all later ones":                                      {Kind: result.Exclude, Host: "gpu-1"},
		"none of the stored runs":                                           {Kind: result.Exclude, Host: "gpu-2"},
		"there is no decision":                                              {Kind: result.Undo, Undoes: "7be01c44d2"},
	} {
		got, err := main.prepareDecision(t.Context(), &d)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", d.Kind, got, want)
		}
	}
}

func TestACardIsFoundByTheStartOfItsID(t *testing.T) {
	catalog := []result.Run{
		{Host: "a", Devices: []result.Device{{ID: "GPU-11"}, {ID: "GPU-12"}, {ID: "0000:17"}}},
		{Host: "b", Devices: []result.Device{{ID: "GPU-21"}, {ID: "0000:17"}}}}
	for _, c := range []struct{ host, start, want string }{
		{"", "GPU-2", "GPU-21"}, {"", "GPU-1", "2 cards"}, {"a", "GPU-2", "0 cards"}, {"", "0000", "add --host"}, {"b", "0000", "0000:17"},
	} {
		d := result.Decision{Host: c.host, Device: c.start}
		if err := findCard(catalog, &d); d.Device != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %s, %v", c, d.Device, err)
		}
	}
}
