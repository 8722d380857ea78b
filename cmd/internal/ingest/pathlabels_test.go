package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/project/projecttest"
	"gatehouse/warehouse/result"
)

func TestTheDateAndCommitInAPath(t *testing.T) {
	repo := projecttest.New(t, "")
	head := repo.Git("rev-parse", "HEAD")
	settings, place, storage := repo.Open(project.Labels{})
	for _, c := range []struct{ path, beside, date, commit, refusal string }{
		{path: "nightly/2026-01-15.log", beside: "nightly/2026-01-16.log", date: "2026-01-15"},
		{path: "backup-2026-06-01/2026-01-15.log", beside: "backup-2026-06-01/2026-01-16.log", date: "2026-01-15"},
		{path: "2026-06-01/2026-01-15.log", beside: "2026-06-09/2026-01-16.log", refusal: "several dates"},
		{path: "runs/" + head + ".log", beside: "notes.log", commit: head},
		{path: "runs/3fa9c1e.log", beside: "runs/b71d04a.log", commit: "3fa9c1e"},
		{path: "3fa9c1e/a.log", beside: "3fa9c1e/b.log"},
	} {
		labels, err := NewReader(repo.Folder, settings, place, storage).labelsIn(t.Context(), []source{{path: c.path}, {path: c.beside}})
		if err != nil {
			t.Fatal(err)
		}
		moment, timeErr := labels.timeIn(c.path)
		commit, commitErr := labels.commitIn(c.path)
		err = errors.Join(timeErr, commitErr)
		want, _ := time.Parse(time.DateOnly, c.date)
		if !moment.Equal(want) || commit != c.commit || !strings.Contains(fmt.Sprint(err), cmp.Or(c.refusal, "<nil>")) {
			t.Errorf("%+v: got %s and %q, %v", c, moment, commit, err)
		}
	}
}

func TestSeveralNightsAreNotFiledUnderThePresent(t *testing.T) {
	repo := projecttest.New(t, "")
	settings, place, storage := repo.Open(project.Labels{})
	for _, c := range []struct {
		paths   string
		doubts  int
		refused bool
	}{
		{"a.log b.log", 0, false},
		{"2026-01-15.log", 1, false},
		{"2026-01-15.log 2026-01-16.log", 1, false},
		{"2026-01-15.log 2026-01-18.log", 0, true},
	} {
		var sources []source
		for path := range strings.FieldsSeq(c.paths) {
			sources = append(sources, source{path: path, runs: []result.Run{{}}})
		}
		doubts, err := NewReader(repo.Folder, settings, place, storage).refuseOldResults(t.Context(), sources)
		if len(doubts) != c.doubts || (err != nil) != c.refused {
			t.Errorf("%s: got %v, %v", c.paths, doubts, err)
		}
	}
}
